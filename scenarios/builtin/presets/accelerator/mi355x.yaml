# AMD Instinct MI355X.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is from AMD's ROCm documentation.
extends: mi300x
name: mi355x
unvalidated: {borrows_from: mi300x, error: 35%}
architecture: cdna4
peak_flops:
  fp32: 157.3 TFLOP/s
  tf32: null
  fp16: 2500 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  fp4: 10100 TFLOP/s
memory: 288 GiB
memory_bandwidth: 8000 GB/s
multiprocessors: 256
scale_up_bandwidth: 535.5 GB/s
scale_up_reduces: false
scale_up_mesh: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 1400 W
rated_power: 1400 W
kernels:
  matmul_ramp: 33.1  # Carried over from timed kernels.
