name: trillion-moe-nodes
description: A trillion-parameter mixture of experts on 864 nodes of eight B200s. Compare it with trillion-moe-nvl72.
cluster: {extends: dgx-b200-pod, nodes: 864, storage: {write_bandwidth: 1 TB/s}}
job:
  # The shape of Kimi K2.
  model: {extends: deepseek-v3, name: kimi-k2, heads: 64, experts: 384, dense_layers: 1, vocab: 163840}
  precision: fp8
  sequence_length: 4096
  global_batch: 13824
  micro_batch: 3
  parallelism: {context: 2, pipeline: 9, virtual_stages: 7, expert: 16, zero: 2}
  recompute: selective
  tokens: 15T
failures: llama3
checkpoint: async
recovery: {spare_nodes: 18}  # As many accelerators as two NVL72 racks.
