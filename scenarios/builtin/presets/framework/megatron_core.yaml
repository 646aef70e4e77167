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
launch_time: 30 us
routing_time: 1 ms
elementwise_traffic: 1.3
weight_traffic: 4 B
loss_traffic: 24 B
optimizer_traffic: 44 B
overlap_slowdown: 0.15
tensor_overlap_slowdown: 0.4
handoff_time: 100 us
step_overhead: 10 ms
