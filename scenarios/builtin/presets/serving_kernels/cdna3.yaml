# Serving engines' kernels on cdna3.
latency: 1
