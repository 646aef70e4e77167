name: lesson-sharing
description: Synthetic jobs of 1 and of 32 nodes keep 48 nodes busy.
question: >-
  How many nodes hold the mean wait under 45 minutes, with and without backfill? And who waits?
cluster: {accelerator: h100-sxm, nodes: 64}
jobs:
  - name: small
    nodes: 1
    arrivals: {rate: 8/h, duration: 100 d}
    runtime: {mean: 4 h, distribution: exponential}
  - name: large
    nodes: 32
    arrivals: {rate: 3/d, duration: 100 d}
    runtime: 4 h
scheduler: {policy: fifo}
