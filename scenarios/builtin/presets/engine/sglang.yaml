# SGLang, whose prompts stall decoding.
name: sglang
max_batch: 4096
limits:
  - {memory_below: 60 GiB, max_batch_tokens: 4096}
  - {memory_below: 160 GiB, max_batch_tokens: 8192}
max_batch_tokens: 16384
memory_rule: static
block_tokens: 1
mixed_steps: false
admission: estimate
# The rest is written by tools/fit_serving.
costs:
  request_time: 26.6 ms
  prompt_token_time: 2.27 us
  step_time: 2 ms
  sequence_time: 6.84 us
  launch_time: 392 us
  expert_launch_time: 556 us
  layer_kernels: 7.89
  expert_kernels: 7.54
  latent_kernels: 2.07
  elementwise_traffic: 4.15
  two_pools_time: 236 ms
  kernels:
    arithmetic: 1
    fp4_arithmetic: 0.995
    weights: 1.03
    expert_arithmetic: 1.02
    expert_weights: 1.11
    prefill_attention: 1.02
    decode_attention: 1
    latent_attention: 1
    latency: 1
    all_reduce_latency: 1.14
    all_reduce: 1.04
    dispatch_latency: 0.854
    dispatch: 0.822
    expert_spread: 1
