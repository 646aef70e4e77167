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
gradient_precision: fp32
deduplicate_tokens: false
launch_time: 102 us  # Fitted to published steps.
routing_time: 2.34 ms  # Fitted to published steps.
elementwise_traffic: 1.28  # Fitted to published steps.
weight_traffic: 2.79 B  # Fitted to published steps.
loss_traffic: 60 B  # Fitted to published steps.
optimizer_traffic: 60 B
overlap_slowdown: 0.107  # Fitted to published steps.
tensor_overlap_slowdown: 0.237  # Fitted to published steps.
handoff_time: 307 us  # Fitted to published steps.
step_overhead: 47.3 ms  # Fitted to published steps.
