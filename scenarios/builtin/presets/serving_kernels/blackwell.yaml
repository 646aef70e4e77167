# Serving engines' kernels on blackwell.
latency: 1
