name: replica-recovery-100k
description: Recovery by replica against a restart of the whole job, on 98,304 H100s.
replications: 50
cluster:
  accelerator: h100-sxm
  accelerators: 98304
  storage: {write_bandwidth: 2 TB/s}
# The step and the checkpoint are about those of Llama 3 405B at this size.
job: {step_time: 6 s, duration: 30 d}
failures: llama3
checkpoint: {mode: async, size: 5.7 TB, keep: 50}
# Ten minutes for a restart and 12 replicas, as in Meta's FT-HSDP (arXiv 2602.00277).
recovery: {detection: 1 min, restart: 7 min, warmup: 2 min, spare_nodes: 96}
policies:
  - name: by replica
    recovery: {extends: by-replica, replicas: 12, spare_nodes: 96}
  - name: by replica, no spares
    recovery: {extends: by-replica, replicas: 12, spare_nodes: 0}
  - name: in process
    recovery: {extends: in-process, restart: 7 min, spare_nodes: 96}
  - name: checkpointless
    recovery: {extends: checkpointless, replicas: 12, spare_nodes: 96}
