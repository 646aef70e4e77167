name: trillion-moe-nvl72
description: A trillion-parameter mixture of experts on 96 NVL72 racks. Compare it with trillion-moe-nodes.
cluster: {extends: gb200-nvl72, nodes: 1728, placement: aligned, storage: {write_bandwidth: 1 TB/s}}
job:
  # The shape of Kimi K2.
  model: {extends: deepseek-v3, name: kimi-k2, heads: 64, experts: 384, dense_layers: 1, vocab: 163840}
  precision: fp8
  sequence_length: 4096
  global_batch: 13824
  micro_batch: 2
  parallelism: {pipeline: 3, virtual_stages: 7, expert: 24, zero: 2}
  recompute: selective
  tokens: 15T
failures: llama3
checkpoint: async
recovery: {spare_nodes: 36}  # Two racks, since the job fills the others.
