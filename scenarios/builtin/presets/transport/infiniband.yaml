# InfiniBand: the reference, on which the collective library's constants are fitted.
latency: 2 us
efficiency: 1
