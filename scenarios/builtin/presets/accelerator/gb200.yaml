# One GPU of an NVIDIA GB200 NVL72 rack.
name: gb200
architecture: blackwell
peak_flops:
  fp32: 80 TFLOP/s
  tf32: 1250 TFLOP/s
  fp16: 2500 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  fp4: 10000 TFLOP/s
memory: 186 GiB
memory_bandwidth: 8000 GB/s
multiprocessors: 148
scale_up_bandwidth: 900 GB/s
scale_up_domain: 72
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 200 GB/s
power: 1200 W
rated_power: 1200 W
usual_per_node: 4
kernels:
  matmul_efficiency: 0.65  # Carried over from timed kernels.
  narrow_matmul_efficiency: 0.666  # Carried over from timed kernels.
  matmul_ramp: 57.2  # Carried over from timed kernels.
  attention_efficiency: 0.551  # Carried over from timed kernels.
  flash2_attention_efficiency: 0.16  # An estimate.
  portable_attention_efficiency: 0.144  # Fitted to measured steps.
  attention_ramp: 131  # Carried over from timed kernels.
  memory_efficiency: 0.826  # Carried over from timed kernels.
  latency: 3.21 us  # Carried over from timed kernels.
  step_speed: 0.79  # Fitted to measured steps.
