# All replicas stall for 3 min, and the one that failed is absent for about 7 min more.
# Source: Meta's FT-HSDP on 100,000 GPUs, arXiv 2602.00277, for the stall. The absence is derived
# from its effective time, and how both divide into phases is an assumption.
scope: replica
detection: 1 min
regroup: 2 min
restart: 5 min
warmup: 2 min
