name: llama3-405b-16k
description: Llama 3 405B on 16,384 H100s, with the failure rates that Meta published.
cluster:
  accelerator: h100-sxm
  nodes: 2048
  accelerators_per_node: 8
  nic: {count: 8, bandwidth: 400 Gb/s}
  fabric: {kind: rail_optimized, radix: 64}
  storage: {write_bandwidth: 2 TB/s, read_bandwidth: 2 TB/s}
job:
  model: llama3-405b
  sequence_length: 8192
  global_batch: 2048
  parallelism: {tensor: 8, pipeline: 16, virtual_stages: 8, zero: 2}
  tokens: 15.6T
failures: llama3
checkpoint: {interval: young_daly}
