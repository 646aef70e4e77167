# Processes outlive a fault that leaves their node in place. A lost node takes the usual restart.
# Source: the manual of NVIDIA's resiliency extension, for 16,384 ranks. After a step in which
# kernels drain, it budgets 1 s to await further faults, and 0.5 s each for teardown, rank
# assignment and a barrier. Hangs add 61 or 96 s by default. No warm-up is an assumption.
hang_timeout: 96 s
in_process: {detection: 1 s, restart: 1.5 s, warmup: 0}
