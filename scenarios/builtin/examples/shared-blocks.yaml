name: shared-blocks
description: Synthetic jobs in segments of 16 nodes strand 2 of the 18 in each NVL72 rack. Try jobs[*].segment=2.
cluster: {extends: gb200-nvl72, nodes: 144}
jobs:
  - name: medium
    nodes: 16
    segment: 16
    arrivals: {rate: 12/d, duration: 365 d}
    runtime: {mean: 6 h, distribution: exponential}
  - name: large
    nodes: 32
    segment: 16
    arrivals: {rate: 4/d, duration: 365 d}
    runtime: {mean: 9 h, distribution: exponential}
scheduler: {policy: easy, placement: block}
