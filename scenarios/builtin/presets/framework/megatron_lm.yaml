# Megatron-LM before 2024: fewer fused kernels, little overlap.
name: megatron_lm
overlap:
  gradient: false
  parameter: false
  tensor: false
  context: true
  pipeline: false
  expert: false
attention_kernels: portable
dropout: true
gradient_precision: 16-bit
deduplicate_tokens: false
launch_time: 50 us
routing_time: 1 ms
elementwise_traffic: 1.8
weight_traffic: 8 B
loss_traffic: 24 B
optimizer_traffic: 60 B
overlap_slowdown: 0.15
tensor_overlap_slowdown: 0.4
handoff_time: 300 us
step_overhead: 10 ms
