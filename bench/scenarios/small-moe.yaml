description: Very uneven experts on 64 H100s.
cluster: {accelerator: h100-sxm, nodes: 8}
job:
  model: qwen3-30b-a3b
  tokens: 1T
  global_batch: 512
  sequence_length: 4096
  routing: {imbalance: 30%}
  parallelism: {expert: 8}
