# Eager PyTorch with DDP or FSDP, and its default Adam.
name: pytorch
overlap:
  gradient: true
  parameter: true
  tensor: false
  context: true
  pipeline: true
  expert: false
attention_kernels: flash2
dropout: false
gradient_precision: fp32
deduplicate_tokens: false
fused_kernels: false
mixed_precision: fsdp
pipeline_keeps_weights: true
ends_count_as_layers: true
loss_memory: 12 B
optimizer_memory: 4 B
launch_time: 114 us  # Fitted to measured steps, mostly of ultrascale.
routing_time: 1.3 ms  # Fitted to measured steps, mostly of moe-zoo.
elementwise_traffic: 2.22  # Fitted to measured steps.
weight_traffic: 13.3 B  # Fitted to measured steps.
loss_traffic: 35.8 B  # Fitted to measured steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.571  # Fitted to measured steps, mostly of llm-foundry.
tensor_overlap_slowdown: 0.304  # Fitted to measured steps, mostly of megatron-2024.
handoff_time: 162 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 10.8 ms  # Fitted to measured steps.
sync_time: 5.37 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 9.28 B  # Fitted to measured steps.
expert_launch_time: 98.9 us  # Fitted to measured steps, mostly of moe-zoo.
routing_traffic: 2.96  # Fitted to measured steps.
tensor_network_delay: 0.631  # Fitted to measured steps, mostly of vtrain.
blocking_time: 34.3 us  # Fitted to measured steps, mostly of simumax.
