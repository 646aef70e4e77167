name: fleet-easy
description: 100,000 synthetic jobs that hold 85% of 2,048 nodes, under EASY backfill.
cluster: {accelerator: h100-sxm, nodes: 2048}
jobs:
  - {name: tiny, accelerators: 1, arrivals: {rate: 24/h, count: 30000}, runtime: {mean: 1 h, distribution: lognormal, shape: 1.5}}
  - {name: one, nodes: 1, arrivals: {rate: 28/h, count: 35000}, runtime: {mean: 3 h, distribution: lognormal, shape: 1.5}}
  - {name: four, nodes: 4, arrivals: {rate: 16/h, count: 20000}, runtime: {mean: 4 h, distribution: lognormal, shape: 1.2}}
  - {name: sixteen, nodes: 16, arrivals: {rate: 8/h, count: 10000}, runtime: {mean: 3 h, distribution: exponential}}
  - {name: large, nodes: 64, arrivals: {rate: 3.6/h, count: 4500}, runtime: {mean: 2.625 h, distribution: exponential}}
  - {name: huge, nodes: 512, arrivals: {rate: 0.4/h, count: 500}, runtime: {mean: 2 h, distribution: exponential}}
scheduler: {policy: easy}
