# vLLM v1 as a server, with asynchronous scheduling.
name: vllm
memory_fraction: 90%
limits:
  - {architecture: ampere, max_batch: 256, max_batch_tokens: 2048}
  - {memory_below: 70 GiB, max_batch: 256, max_batch_tokens: 2048}
# The rest is written by tools/fit_serving.
costs:
  request_time: 18.2 ms
  prompt_token_time: 2.15 us
  step_time: 1.92 ms
  sequence_time: 6.83 us
  launch_time: 336 us
  expert_launch_time: 342 us
  layer_kernels: 10.1
  expert_kernels: 12.5
  latent_kernels: 1.9
  elementwise_traffic: 3.67
  two_pools_time: 224 ms
  kernels:
    arithmetic: 1.02
    fp4_arithmetic: 0.998
    weights: 1
    expert_arithmetic: 1.05
    expert_weights: 1.03
    prefill_attention: 1.1
    decode_attention: 1.16
    latent_attention: 0.983
    latency: 1
    all_reduce_latency: 1.04
    all_reduce: 1.03
    dispatch_latency: 0.984
    dispatch: 1.01
    expert_spread: 1
