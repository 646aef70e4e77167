# NVIDIA B200 SXM.
name: b200
architecture: blackwell
peak_flops:
  fp32: 80 TFLOP/s
  tf32: 1125 TFLOP/s
  fp16: 2250 TFLOP/s
  bf16: 2250 TFLOP/s
  fp8: 4500 TFLOP/s
  fp4: 9000 TFLOP/s
memory: 180 GiB
memory_bandwidth: 8000 GB/s
multiprocessors: 148
scale_up_bandwidth: 900 GB/s
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 1000 W
rated_power: 1000 W
kernels:
  matmul_efficiency: 0.692  # Carried over from timed kernels.
  narrow_matmul_efficiency: 0.703  # Carried over from timed kernels.
  matmul_ramp: 51.5  # Carried over from timed kernels.
  attention_efficiency: 0.587  # Carried over from timed kernels.
  flash2_attention_efficiency: 0.16  # An estimate.
  portable_attention_efficiency: 0.144  # Fitted to measured steps.
  attention_ramp: 131  # Carried over from timed kernels.
  memory_efficiency: 0.826  # Carried over from timed kernels.
  latency: 3.21 us  # Carried over from timed kernels.
  step_speed: 0.74  # Fitted to measured steps.
