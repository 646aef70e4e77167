description: A trillion parameters in the shape of Kimi K2, on 8,192 H100s that fail.
cluster:
  accelerator: h100-sxm
  nodes: 1024
  storage: {write_bandwidth: 1 TB/s}
job:
  model: {extends: deepseek-v3, name: kimi-k2, experts: 384, heads: 64, dense_layers: 1, vocab: 163840}
  tokens: 15T
  global_batch: 16384
  sequence_length: 4096
  precision: fp8
  recompute: selective
  routing: {imbalance: 10%}
  parallelism: {expert: 16, pipeline: 16}
failures: llama3
checkpoint: async
recovery: {spare_nodes: 16}
