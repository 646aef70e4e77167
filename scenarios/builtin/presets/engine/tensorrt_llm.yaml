# TensorRT-LLM, which admits a request only if all of it fits.
name: tensorrt_llm
max_batch: 2048
memory_fraction: 90%
memory_rule: free
block_tokens: 32
chunked_prefill: false
admission: whole
# The rest is written by tools/fit_serving.
costs:
  request_time: 17.4 ms
  prompt_token_time: 2.09 us
  step_time: 1.93 ms
  sequence_time: 6.13 us
  launch_time: 357 us
  expert_launch_time: 397 us
  layer_kernels: 7.81
  expert_kernels: 5.18
  latent_kernels: 1.83
  elementwise_traffic: 2.81
  two_pools_time: 284 ms
  kernels:
    arithmetic: 0.985
    fp4_arithmetic: 1.01
    weights: 0.985
    expert_arithmetic: 1.1
    expert_weights: 0.94
    prefill_attention: 0.959
    decode_attention: 0.892
    latent_attention: 1.04
    latency: 1
    all_reduce_latency: 0.829
    all_reduce: 0.959
    dispatch_latency: 1.32
    dispatch: 1.47
    expert_spread: 0.999
