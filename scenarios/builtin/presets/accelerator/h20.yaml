# NVIDIA H20, 96 GB. A multiprocessor's matmul rate is much nearer an A100's than an H100's, and so
# are its kernels taken to be.
# Peaks, memory and power are second hand, from press reports, and the count of multiprocessors from
# resellers' data sheets.
extends: a100-80gb
name: h20
unvalidated: {borrows_from: a100-80gb, error: 35%}
architecture: hopper
peak_flops:
  fp32: 44 TFLOP/s
  tf32: 74 TFLOP/s
  fp16: 148 TFLOP/s
  bf16: 148 TFLOP/s
  fp8: 296 TFLOP/s
memory: 96 GiB
memory_bandwidth: 4000 GB/s
multiprocessors: 78
scale_up_bandwidth: 450 GB/s
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 400 W
rated_power: 400 W
kernels:
  narrow_matmul_efficiency: 0.732  # Carried over from timed kernels.
  matmul_ramp: 6.42  # Carried over from timed kernels.
