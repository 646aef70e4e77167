# Serving engines' kernels on blackwell, fitted to published runs.
# The rest is written by tools/fit_serving.
arithmetic: 1.12
fp4_arithmetic: 1.06
weights: 1.09
expert_arithmetic: 2.34
expert_weights: 1.09
prefill_attention: 1.43
decode_attention: 1.01
latent_attention: 1.1
latency: 0.878
all_reduce_latency: 0.562
all_reduce: 1.05
dispatch_latency: 1.37
dispatch: 1.65
expert_spread: 0.483
