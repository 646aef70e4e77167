name: shared-backfill
description: Synthetic streams of small, medium and large jobs under backfill. Compare scheduler.policy=fifo,easy,conservative.
cluster: {accelerator: h100-sxm, nodes: 64}
jobs:
  - name: small
    nodes: 1
    arrivals: {rate: 6/h, duration: 180 d}
    runtime: {mean: 2 h, distribution: lognormal, shape: 1}
  - name: medium
    nodes: 8
    arrivals: {rate: 12/d, duration: 180 d}
    runtime: {mean: 4 h, distribution: lognormal, shape: 1}
  - name: large
    nodes: 32
    arrivals: {rate: 1.5/d, duration: 180 d}
    runtime: {mean: 8 h, distribution: lognormal, shape: 0.5}
scheduler: {policy: easy}
