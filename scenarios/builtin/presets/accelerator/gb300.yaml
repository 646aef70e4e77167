# One GPU of an NVIDIA GB300 NVL72 rack. Its 288 GB are taken as decimal, like the B300's.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is its lender's.
extends: gb200
name: gb300
unvalidated: {borrows_from: gb200, error: 15%}
architecture: blackwell
peak_flops:
  fp32: 80 TFLOP/s
  tf32: 1250 TFLOP/s
  fp16: 2500 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  fp4: 15000 TFLOP/s
memory: 288 GB
memory_bandwidth: 8000 GB/s
multiprocessors: 148
scale_up_bandwidth: 900 GB/s
scale_up_reduces: true
scale_up_domain: 72
per_node: 4
nic_bandwidth: 800 Gb/s
host_bandwidth: 200 GB/s
power: 1400 W
rated_power: 1400 W
kernels:
  matmul_ramp: 57.2  # Carried over from timed kernels.
