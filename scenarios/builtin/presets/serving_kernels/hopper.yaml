# Serving engines' kernels on hopper, fitted to published runs.
# The rest is written by tools/fit_serving.
arithmetic: 0.85
fp4_arithmetic: 1.06
weights: 0.987
expert_arithmetic: 1.92
expert_weights: 1.26
prefill_attention: 1.01
decode_attention: 1.28
latent_attention: 1.45
latency: 1.04
all_reduce_latency: 0.545
all_reduce: 0.862
dispatch_latency: 1.42
dispatch: 2.14
expert_spread: 0.483
