name: gpt3-175b-1k
description: GPT-3 on 1,024 A100s, with tensor, pipeline and data parallelism.
cluster:
  accelerator: a100-80gb
  nodes: 128
job:
  model: gpt3-175b
  framework: megatron_lm
  precision: fp16
  sequence_length: 2048
  global_batch: 1536
  parallelism: {tensor: 8, pipeline: 8, virtual_stages: 3, zero: 0}
  flash_attention: false
  recompute: selective
  tokens: 300B
