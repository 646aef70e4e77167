# NVIDIA B300 SXM. Its 288 GB are decimal: the driver shows 269 GiB, and a limit of 1,100 W.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is its lender's.
extends: b200
name: b300
unvalidated: {borrows_from: b200, error: 15%}
architecture: blackwell
peak_flops:
  fp32: 80 TFLOP/s
  tf32: 1125 TFLOP/s
  fp16: 2250 TFLOP/s
  bf16: 2250 TFLOP/s
  fp8: 4500 TFLOP/s
  fp4: 13000 TFLOP/s
memory: 288 GB
memory_bandwidth: 8000 GB/s
multiprocessors: 148
scale_up_bandwidth: 900 GB/s
scale_up_reduces: true
nic_bandwidth: 800 Gb/s
host_bandwidth: 50 GB/s
power: 1100 W
rated_power: 1100 W
kernels:
  matmul_ramp: 51.5  # Carried over from timed kernels.
