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
optimizer_traffic: 44 B
launch_time: 20.8 us  # Fitted to measured steps.
routing_time: 1.3 ms  # Fitted to measured steps, mostly of moe-zoo.
elementwise_traffic: 1.23  # Fitted to measured steps.
weight_traffic: 3.41 B  # Fitted to measured steps.
loss_traffic: 35.8 B  # Fitted to measured steps.
overlap_slowdown: 0.11  # Fitted to measured steps, mostly of nemo.
tensor_overlap_slowdown: 0.304  # Fitted to measured steps, mostly of megatron-2024.
handoff_time: 162 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 10.8 ms  # Fitted to measured steps.
sync_time: 5.37 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 9.28 B  # Fitted to measured steps.
expert_launch_time: 98.9 us  # Fitted to measured steps, mostly of moe-zoo.
routing_traffic: 1.62  # Fitted to measured steps.
tensor_network_delay: 0.631  # Fitted to measured steps, mostly of vtrain.
blocking_time: 34.3 us  # Fitted to measured steps, mostly of simumax.
