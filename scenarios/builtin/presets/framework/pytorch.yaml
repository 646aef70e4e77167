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
routing_time: 2.62 ms  # Fitted to published steps.
elementwise_traffic: 2.05  # Fitted to published steps.
weight_traffic: 17.4 B  # Fitted to published steps.
loss_traffic: 18.4 B  # Fitted to published steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.367  # Fitted to published steps.
tensor_overlap_slowdown: 0.238  # Fitted to published steps.
handoff_time: 304 us  # Fitted to published steps.
step_overhead: 46.4 ms  # Fitted to published steps.
