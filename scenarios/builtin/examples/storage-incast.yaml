name: storage-incast
description: Llama 3 70B on a lossless fabric, whose checkpoints converge on two storage nodes.
cluster:
  accelerator: h100-sxm
  nodes: 18
  nic: {transport: roce}
  fabric: {kind: fat_tree, routing: ecmp, congestion: pfc}
  storage: {nodes: ["node[16-17]"], write_bandwidth: 1 TB/s}
job:
  model: llama3-70b
  sequence_length: 8192
  global_batch: 64
  parallelism: {tensor: 8, pipeline: 4, virtual_stages: 5, data: 4}
  tokens: 20B
failures: llama3
checkpoint: async
