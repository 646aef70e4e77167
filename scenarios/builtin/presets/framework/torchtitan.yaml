# torchtitan with torch.compile and a fused Adam. The loss is not compiled.
name: torchtitan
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
compiled: true
operator_checkpoints: true
optimizer_traffic: 44 B
launch_time: 88.9 us  # Fitted to measured steps, mostly of automodel.
routing_time: 1.4 ms  # Fitted to measured steps.
elementwise_traffic: 2.11  # Fitted to measured steps.
weight_traffic: 52.3 B  # Fitted to measured steps, mostly of torchao.
loss_traffic: 37.6 B  # Fitted to measured steps.
overlap_slowdown: 0.394  # Fitted to measured steps.
tensor_overlap_slowdown: 0.274  # Fitted to measured steps.
handoff_time: 156 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 52.7 ms  # Fitted to measured steps.
sync_time: 6.7 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.7 B  # Fitted to measured steps, mostly of mlperf.
routing_traffic: 1.86  # Fitted to measured steps, mostly of automodel.
tensor_network_delay: 0.67  # Fitted to measured steps.
blocking_time: 42.3 us  # Fitted to measured steps, mostly of simumax.
