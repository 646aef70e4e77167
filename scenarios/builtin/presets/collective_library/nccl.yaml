# NCCL, with the constants for the architecture of the cluster's accelerator.
kind: nccl
