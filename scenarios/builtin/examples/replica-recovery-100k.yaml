name: replica-recovery-100k
description: Recovery by replica against a restart of the whole job, on 98,304 H100s.
replications: 100
cluster:
  accelerator: h100-sxm
  accelerators: 98304
  storage: {write_bandwidth: 2 TB/s}
job:
  model: llama3-405b
  sequence_length: 8192
  global_batch: 12288
  # 12 groups of 8,192 accelerators each hold the whole state.
  parallelism: {tensor: 8, pipeline: 16, virtual_stages: 8, zero: 1, shard_group: 64}
  recompute: selective
  duration: 30 d
failures: llama3
checkpoint: {mode: async, keep: 10}
# Ten minutes for a restart, as FT-HSDP (arXiv 2602.00277) reports at this size.
recovery: {detection: 1 min, restart: 7 min, warmup: 2 min, spare_nodes: 96}
policies:
  - name: by replica
    recovery: {extends: by-replica, spare_nodes: 96}
  - name: by replica, no spares
    recovery: {extends: by-replica, spare_nodes: 0}
  - name: in process
    recovery: {extends: in-process, restart: 7 min, spare_nodes: 96}
  - name: checkpointless
    recovery: {extends: checkpointless, restart: 7 min, spare_nodes: 96}
