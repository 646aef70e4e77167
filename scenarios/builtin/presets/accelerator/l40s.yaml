# NVIDIA L40S. Peers talk over PCIe 4. Its 48 GB are decimal: the driver shows 45 GiB.
# Peaks, memory and power are second hand, from stas00/ml-engineering 744d01e. The count of
# multiprocessors is from resellers' data sheets. The rates of NIC and PCIe are typical values.
extends: a100-80gb
name: l40s
unvalidated: {borrows_from: a100-80gb, error: 35%}
architecture: ada
peak_flops:
  fp32: 91.6 TFLOP/s
  tf32: 183 TFLOP/s
  fp16: 362 TFLOP/s
  bf16: 362 TFLOP/s
  fp8: 733 TFLOP/s
memory: 48 GB
memory_bandwidth: 864 GB/s
multiprocessors: 142
scale_up_bandwidth: 25 GB/s
scale_up_reduces: false
nic_bandwidth: 200 Gb/s
host_bandwidth: 25 GB/s
power: 350 W
rated_power: 350 W
kernels:
  narrow_matmul_efficiency: 0.732  # Carried over from timed kernels.
  matmul_ramp: 8.63  # Carried over from timed kernels.
