# RDMA over Ethernet. Latency and efficiency are typical values: longer headers, and headroom for
# congestion control.
name: roce
latency: 5 us
efficiency: 95%
step_efficiency: 0.643  # Fitted to measured steps, mostly of megatron-kwai.
