# Eager PyTorch with DDP or FSDP.
name: pytorch
overlap:
  gradient: true
  parameter: true
  tensor: false
  context: true
  pipeline: true
  expert: false
attention_kernels: portable
dropout: false
gradient_precision: 16-bit
deduplicate_tokens: false
launch_time: 50 us
routing_time: 1 ms
elementwise_traffic: 2
weight_traffic: 8 B
loss_traffic: 24 B
optimizer_traffic: 60 B
overlap_slowdown: 0.15
tensor_overlap_slowdown: 0.4
handoff_time: 100 us
step_overhead: 10 ms
