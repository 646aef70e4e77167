kind: nccl
