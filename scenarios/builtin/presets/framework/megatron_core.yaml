# Megatron-Core with Transformer Engine, as in NeMo: fused kernels, most traffic overlapped.
name: megatron_core
overlap:
  gradient: true
  parameter: true
  tensor: true
  context: true
  pipeline: true
  expert: false
attention_kernels: native
dropout: false
gradient_precision: fp32
deduplicate_tokens: true
splits_stage_traffic: false
buckets_only_first_chunk: true
optimizer_traffic: 44 B
launch_time: 23.5 us  # Fitted to measured steps, mostly of megatron-bridge.
routing_time: 1.4 ms  # Fitted to measured steps.
elementwise_traffic: 1.18  # Fitted to measured steps.
weight_traffic: 3.21 B  # Fitted to measured steps.
loss_traffic: 37.6 B  # Fitted to measured steps.
overlap_slowdown: 0.108  # Fitted to measured steps, mostly of nemo.
tensor_overlap_slowdown: 0.274  # Fitted to measured steps.
handoff_time: 156 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 12 ms  # Fitted to measured steps.
sync_time: 6.7 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.7 B  # Fitted to measured steps, mostly of mlperf.
expert_launch_time: 122 us  # Fitted to measured steps, mostly of megatron-bridge.
routing_traffic: 1.86  # Fitted to measured steps, mostly of automodel.
tensor_network_delay: 0.67  # Fitted to measured steps.
blocking_time: 42.3 us  # Fitted to measured steps, mostly of simumax.
