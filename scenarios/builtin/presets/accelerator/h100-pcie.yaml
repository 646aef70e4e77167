# NVIDIA H100 PCIe, without NVLink bridges. Peers talk over PCIe 5.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is from resellers' data sheets. The rates of NIC and PCIe are typical values.
extends: h100-sxm
name: h100-pcie
unvalidated: {borrows_from: h100-sxm, error: 35%}
architecture: hopper
peak_flops:
  fp32: 51 TFLOP/s
  tf32: 378 TFLOP/s
  fp16: 756 TFLOP/s
  bf16: 756 TFLOP/s
  fp8: 1513 TFLOP/s
memory: 80 GiB
memory_bandwidth: 2000 GB/s
multiprocessors: 114
scale_up_bandwidth: 50 GB/s
scale_up_reduces: false
nic_bandwidth: 200 Gb/s
host_bandwidth: 50 GB/s
power: 350 W
rated_power: 350 W
kernels:
  matmul_ramp: 22.5  # Carried over from timed kernels.
