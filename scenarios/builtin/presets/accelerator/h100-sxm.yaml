# NVIDIA H100 SXM5.
name: h100-sxm
architecture: hopper
peak_flops:
  fp32: 67 TFLOP/s
  tf32: 494.5 TFLOP/s
  fp16: 989 TFLOP/s
  bf16: 989 TFLOP/s
  fp8: 1979 TFLOP/s
memory: 80 GiB
memory_bandwidth: 3350 GB/s
multiprocessors: 132
scale_up_bandwidth: 450 GB/s
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 700 W
rated_power: 700 W
kernels:
  matmul_efficiency: 0.717  # Carried over from timed kernels.
  narrow_matmul_efficiency: 0.653  # Carried over from timed kernels.
  matmul_ramp: 25.4  # Carried over from timed kernels.
  attention_efficiency: 0.608  # Carried over from timed kernels.
  flash2_attention_efficiency: 0.354  # Carried over from timed kernels.
  portable_attention_efficiency: 0.199  # Fitted to measured steps.
  attention_ramp: 131  # Carried over from timed kernels.
  memory_efficiency: 0.826  # Carried over from timed kernels.
  latency: 3.21 us  # Carried over from timed kernels.
  step_speed: 0.961  # Fitted to measured steps.
