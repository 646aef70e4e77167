name: llama3-8b-one-node
description: One step of Llama 3 8B on eight H100s.
cluster:
  accelerator: h100-sxm
  nodes: 1
job:
  model: llama3-8b
  sequence_length: 8192
  global_batch: 128
  parallelism: {context: 2}
