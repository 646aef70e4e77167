# AMD Instinct MI325X.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is from AMD's ROCm documentation.
extends: mi300x
name: mi325x
unvalidated: {borrows_from: mi300x, error: 15%}
architecture: cdna3
peak_flops:
  fp32: 163.4 TFLOP/s
  tf32: 653.7 TFLOP/s
  fp16: 1307 TFLOP/s
  bf16: 1307 TFLOP/s
  fp8: 2610 TFLOP/s
memory: 256 GiB
memory_bandwidth: 6000 GB/s
multiprocessors: 304
scale_up_bandwidth: 448 GB/s
scale_up_reduces: false
scale_up_mesh: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 1000 W
rated_power: 1000 W
kernels:
  matmul_ramp: 14.6  # Carried over from timed kernels.
