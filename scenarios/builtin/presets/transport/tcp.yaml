# TCP sockets. Typical values, not fitted: the kernel handles each message, and copies its data.
name: tcp
latency: 50 us
efficiency: 70%
# Users of NCCL report this ceiling even on faster NICs (NVIDIA/nccl, issue 1447).
host_limit: 60 Gb/s
