# Megatron-LM before 2024: fewer fused kernels, little overlap.
name: megatron_lm
overlap:
  gradient: false
  parameter: false
  tensor: false
  context: true
  pipeline: false
  expert: false
attention_kernels: flash2
dropout: true
gradient_precision: fp32
deduplicate_tokens: false
buckets_only_first_chunk: true
launch_time: 75.7 us  # Fitted to measured steps.
routing_time: 1.4 ms  # Fitted to measured steps.
elementwise_traffic: 1.65  # Fitted to measured steps.
weight_traffic: 3.21 B  # Fitted to measured steps.
loss_traffic: 37.6 B  # Fitted to measured steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.574  # Fitted to measured steps, mostly of internevo.
tensor_overlap_slowdown: 0.274  # Fitted to measured steps.
handoff_time: 156 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 12 ms  # Fitted to measured steps.
sync_time: 6.7 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.7 B  # Fitted to measured steps, mostly of mlperf.
expert_launch_time: 122 us  # Fitted to measured steps, mostly of megatron-bridge.
routing_traffic: 1.86  # Fitted to measured steps, mostly of automodel.
tensor_network_delay: 0.67  # Fitted to measured steps.
blocking_time: 42.3 us  # Fitted to measured steps, mostly of simumax.
