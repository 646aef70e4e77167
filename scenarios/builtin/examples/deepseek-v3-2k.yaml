name: deepseek-v3-2k
description: One step of DeepSeek-V3 on 2,048 H800s, with DualPipe and 64-way experts routed unevenly.
cluster:
  accelerator: h800
  nodes: 256
job:
  model: deepseek-v3
  precision: fp8
  sequence_length: 4096
  gradient_precision: 16-bit  # In place of its 16-bit optimizer moments, which save about as much.
  global_batch: 15360
  parallelism: {pipeline: 16, expert: 64}
  schedule: dualpipe
  recompute: selective
  routing: {imbalance: 10%}  # An illustration: the report gives no figure.
