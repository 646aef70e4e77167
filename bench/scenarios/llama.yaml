description: Llama 3 405B with tensor 8, pipeline 16 and 16 microbatches, on a cluster of any size.
cluster: {accelerator: h100-sxm, nodes: 2048}
job:
  model: llama3-405b
  sequence_length: 8192
  microbatches: 16
  parallelism: {tensor: 8, pipeline: 16, virtual_stages: 8}
  tokens: 15.6T
