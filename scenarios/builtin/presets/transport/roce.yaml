# RDMA over Ethernet. Typical values, not fitted: longer headers, and headroom for congestion control.
latency: 5 us
efficiency: 95%
