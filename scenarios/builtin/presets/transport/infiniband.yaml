# InfiniBand: the reference, on which the collective library's constants are fitted.
name: infiniband
latency: 2 us
efficiency: 1
