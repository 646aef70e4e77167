# NVIDIA H200 SXM.
name: h200
architecture: hopper
peak_flops:
  fp32: 67 TFLOP/s
  tf32: 494.5 TFLOP/s
  fp16: 989 TFLOP/s
  bf16: 989 TFLOP/s
  fp8: 1979 TFLOP/s
memory: 141 GiB
memory_bandwidth: 4800 GB/s
multiprocessors: 132
scale_up_bandwidth: 450 GB/s
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 700 W
rated_power: 700 W
kernels:
  matmul_efficiency: 0.717  # Fitted to timed kernels.
  narrow_matmul_efficiency: 0.677  # Fitted to timed kernels.
  matmul_ramp: 25.4  # Fitted to timed kernels.
  attention_efficiency: 0.608  # Fitted to timed kernels.
  flash2_attention_efficiency: 0.354  # Fitted to timed kernels.
  portable_attention_efficiency: 0.199  # Fitted to measured steps.
  attention_ramp: 131  # Fitted to timed kernels.
  memory_efficiency: 0.826  # Fitted to timed kernels.
  latency: 3.21 us  # Fitted to timed kernels.
  step_speed: 0.961  # Fitted to measured steps.
