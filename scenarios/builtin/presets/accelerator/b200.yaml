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
kernels:
  matmul_efficiency: 0.484  # Fitted to published steps.
  narrow_matmul_efficiency: 0.678  # Fitted to published steps.
  matmul_ramp: 757  # Fitted to published steps.
  attention_efficiency: 0.481  # Fitted to published steps.
  portable_attention_efficiency: 0.16
  attention_ramp: 254  # Fitted to published steps.
  memory_efficiency: 0.733  # Fitted to published steps.
  latency: 4 us
  slow_device_share: 0.000131  # Fitted to published steps.
  slow_device_delay: 0.25  # Fitted to published steps.
