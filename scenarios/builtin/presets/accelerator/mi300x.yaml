# AMD Instinct MI300X.
name: mi300x
architecture: cdna3
peak_flops:
  fp32: 163.4 TFLOP/s
  tf32: 653.7 TFLOP/s
  fp16: 1307 TFLOP/s
  bf16: 1307 TFLOP/s
  fp8: 2610 TFLOP/s
memory: 192 GiB
memory_bandwidth: 5300 GB/s
multiprocessors: 304
scale_up_bandwidth: 448 GB/s
scale_up_mesh: true
scale_up_reduces: false
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 750 W
rated_power: 750 W
kernels:
  matmul_efficiency: 0.456  # Carried over from timed kernels.
  narrow_matmul_efficiency: 0.431  # Carried over from timed kernels.
  matmul_ramp: 14.6  # Carried over from timed kernels.
  attention_efficiency: 0.387  # Carried over from timed kernels.
  flash2_attention_efficiency: 0.0879  # Fitted to measured steps, mostly of torchao.
  portable_attention_efficiency: 0.2  # An estimate.
  attention_ramp: 131  # Carried over from timed kernels.
  memory_efficiency: 0.826  # Carried over from timed kernels.
  latency: 3.21 us  # Carried over from timed kernels.
  step_speed: 1.09  # Fitted to measured steps.
