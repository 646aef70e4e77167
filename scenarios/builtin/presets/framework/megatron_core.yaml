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
gradient_precision: 16-bit
deduplicate_tokens: true
launch_time: 31.5 us  # Fitted to published steps.
routing_time: 2.34 ms  # Fitted to published steps.
elementwise_traffic: 1.07  # Fitted to published steps.
weight_traffic: 2.79 B  # Fitted to published steps.
loss_traffic: 60 B  # Fitted to published steps.
optimizer_traffic: 44 B
overlap_slowdown: 0.107  # Fitted to published steps.
tensor_overlap_slowdown: 0.237  # Fitted to published steps.
handoff_time: 307 us  # Fitted to published steps.
step_overhead: 47.3 ms  # Fitted to published steps.
