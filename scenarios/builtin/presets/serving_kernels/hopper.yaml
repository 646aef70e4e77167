# Serving engines' kernels on hopper.
latency: 1
