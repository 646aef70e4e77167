# NVIDIA V100 SXM2. No published run checks its kernel constants.
name: v100-32gb
architecture: volta
peak_flops:
  fp32: 15.7 TFLOP/s
  fp16: 125 TFLOP/s
memory: 32 GiB
memory_bandwidth: 900 GB/s
multiprocessors: 80
scale_up_bandwidth: 150 GB/s
scale_up_reduces: false
nic_bandwidth: 100 Gb/s
host_bandwidth: 12 GB/s
power: 300 W
rated_power: 300 W
kernels:
  matmul_efficiency: 0.717  # Carried over from timed kernels.
  matmul_ramp: 5.29  # Carried over from timed kernels.
  attention_efficiency: 0.608  # Carried over from timed kernels.
  flash2_attention_efficiency: 0.35  # An estimate.
  portable_attention_efficiency: 0.3  # An estimate.
  attention_ramp: 131  # Carried over from timed kernels.
  memory_efficiency: 0.826  # Carried over from timed kernels.
  latency: 3.21 us  # Carried over from timed kernels.
  step_speed: 1
