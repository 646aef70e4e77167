# Eager PyTorch with DDP or FSDP, and its default Adam.
name: pytorch
overlap:
  gradient: true
  parameter: true
  tensor: false
  context: true
  pipeline: true
  expert: false
attention_kernels: sdpa
dropout: false
gradient_precision: fp32
deduplicate_tokens: false
splits_stage_traffic: false
fused_kernels: false
mixed_precision: fsdp
pipeline_keeps_weights: true
ends_count_as_layers: true
loss_memory: 12 B
optimizer_memory: 4 B
launch_time: 88.9 us  # Fitted to measured steps, mostly of automodel.
routing_time: 1.4 ms  # Fitted to measured steps.
elementwise_traffic: 2.11  # Fitted to measured steps.
weight_traffic: 15.4 B  # Fitted to measured steps, mostly of ultrascale.
loss_traffic: 37.6 B  # Fitted to measured steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.394  # Fitted to measured steps.
tensor_overlap_slowdown: 0.274  # Fitted to measured steps.
handoff_time: 156 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 12 ms  # Fitted to measured steps.
sync_time: 6.7 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.7 B  # Fitted to measured steps, mostly of mlperf.
routing_traffic: 1.86  # Fitted to measured steps, mostly of automodel.
tensor_network_delay: 0.67  # Fitted to measured steps.
blocking_time: 42.3 us  # Fitted to measured steps, mostly of simumax.
