name: site-power
description: As many H100s as 20 MW feeds. Sweep cluster.power_limit to trade their number against their speed.
cluster:
  accelerator: h100-sxm
  site_power_limit: 20 MW
  power_limit: 500 W
  storage: {write_bandwidth: 2 TB/s}
job:
  model: llama3-405b
  sequence_length: 8192
  microbatches: 16  # The batch grows with the cluster.
  parallelism: {tensor: 8, pipeline: 16, virtual_stages: 8}
  recompute: selective
  tokens: 15T
failures: llama3
checkpoint: async
