name: two-sites
description: Llama 3 70B in two sites of 512 H100s, 1,000 km apart, that take every step together.
cluster:
  accelerator: h100-sxm
  nodes: 128
  sites: {count: 2, bandwidth: 100 Gb/s, latency: 5 ms}
job:
  model: llama3-70b
  sequence_length: 8192
  global_batch: 512
  parallelism: {tensor: 8, pipeline: 4, virtual_stages: 5, order: [tensor, context, pipeline, data]}
  tokens: 1T
failures: llama3
checkpoint: async
