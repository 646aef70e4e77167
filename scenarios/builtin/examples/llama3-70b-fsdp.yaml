name: llama3-70b-fsdp
description: One step of Llama 3 70B, fully sharded over 64 A100s with PyTorch.
cluster:
  accelerator: a100-80gb
  nodes: 8
job:
  model: llama3-70b
  framework: pytorch
  sequence_length: 4096
  global_batch: 512
  micro_batch: 2
  parallelism: {zero: 3}
  recompute: full
