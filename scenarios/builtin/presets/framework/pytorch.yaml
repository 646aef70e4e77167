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
routing_time: 2.34 ms  # Fitted to published steps.
elementwise_traffic: 2.06  # Fitted to published steps.
weight_traffic: 17.5 B  # Fitted to published steps.
loss_traffic: 18.4 B  # Fitted to published steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.372  # Fitted to published steps.
tensor_overlap_slowdown: 0.237  # Fitted to published steps.
handoff_time: 307 us  # Fitted to published steps.
step_overhead: 47.3 ms  # Fitted to published steps.
