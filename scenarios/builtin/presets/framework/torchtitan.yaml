# torchtitan with torch.compile and a fused Adam. The loss is not compiled.
name: torchtitan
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
compiled: true
operator_checkpoints: true
optimizer_traffic: 44 B
launch_time: 151 us  # Fitted to measured steps, mostly of ultrascale.
routing_time: 1.3 ms  # Fitted to measured steps.
elementwise_traffic: 2.1  # Fitted to measured steps.
weight_traffic: 20.4 B  # Fitted to measured steps, mostly of torchao.
loss_traffic: 37.7 B  # Fitted to measured steps.
overlap_slowdown: 0.404  # Fitted to measured steps.
tensor_overlap_slowdown: 0.266  # Fitted to measured steps.
handoff_time: 162 us  # Fitted to measured steps, mostly of mlperf.
step_overhead: 173 ms  # Fitted to measured steps, mostly of torchao.
sync_time: 6 ms  # Fitted to measured steps, mostly of mlperf.
gradient_traffic: 11.6 B  # Fitted to measured steps, mostly of internevo.
routing_traffic: 1.96  # Fitted to measured steps.
tensor_network_delay: 0.7  # Fitted to measured steps, mostly of vtrain.
blocking_time: 51.7 us  # Fitted to measured steps, mostly of simumax.
