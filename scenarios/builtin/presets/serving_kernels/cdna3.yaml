# Serving engines' kernels on cdna3, fitted to published runs.
# The rest is written by tools/fit_serving.
arithmetic: 1.16
fp4_arithmetic: 1.06
weights: 1.14
expert_arithmetic: 1.95
expert_weights: 1.13
prefill_attention: 1.36
decode_attention: 1.44
latent_attention: 1.21
latency: 1.09
all_reduce_latency: 0.502
all_reduce: 1.65
dispatch_latency: 1.35
dispatch: 1.7
expert_spread: 0.483
