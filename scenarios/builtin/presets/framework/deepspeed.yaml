# An eager model under DeepSpeed's engine, with PyTorch's Adam on one flat partition.
name: deepspeed
overlap:
  gradient: true
  parameter: true
  tensor: false
  context: true
  pipeline: false
  expert: false
attention_kernels: sdpa
dropout: false
gradient_precision: 16-bit
deduplicate_tokens: false
all_reduces_below_zero3: true
overlaps_only_zero3: true
fused_kernels: false
loss_memory: 12 B
optimizer_memory: 8 B
launch_time: 88.9 us  # Fitted to measured steps, mostly of automodel.
routing_time: 1.4 ms  # Fitted to measured steps.
elementwise_traffic: 4.36  # Fitted to measured steps, mostly of bigscience.
weight_traffic: 15.4 B  # Fitted to measured steps, mostly of ultrascale.
loss_traffic: 37.6 B  # Fitted to measured steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.394  # Fitted to measured steps.
tensor_overlap_slowdown: 0.274  # Fitted to measured steps.
handoff_time: 156 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 12 ms  # Fitted to measured steps.
sync_time: 6.7 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.7 B  # Fitted to measured steps, mostly of mlperf.
expert_launch_time: 122 us  # Fitted to measured steps, mostly of megatron-bridge.
routing_traffic: 1.86  # Fitted to measured steps, mostly of automodel.
tensor_network_delay: 0.67  # Fitted to measured steps.
blocking_time: 42.3 us  # Fitted to measured steps, mostly of simumax.
