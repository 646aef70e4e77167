name: trace-policies
description: A synthetic year of failures on 512 nodes, replayed under five ways to save and recover.
cluster:
  accelerator: h100-sxm
  nodes: 512
  storage: {write_bandwidth: 50 GB/s}
job: {step_time: 10 s, steps: 750k}
failures: {example_trace: synthetic-year, trace_nodes: 512}
checkpoint: {interval: 4 h, size: 6 TB}
policies:
  - name: Young-Daly interval
    checkpoint: {interval: young_daly, size: 6 TB}
  - name: asynchronous
    checkpoint: {mode: async, size: 6 TB, stall: 1 s}
  - name: peer memory, fast
    checkpoint: {extends: peer-memory, size: 6 TB, stall: 0.1 s}
    recovery: fast
  - name: same, 12 spares, shrink
    checkpoint: {extends: peer-memory, size: 6 TB, stall: 0.1 s}
    recovery: {extends: fast, spare_nodes: 12, when_empty: shrink}
