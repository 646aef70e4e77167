# NVIDIA A100 SXM4, 80 GB.
name: a100-80gb
architecture: ampere
peak_flops:
  fp32: 19.5 TFLOP/s
  tf32: 156 TFLOP/s
  fp16: 312 TFLOP/s
  bf16: 312 TFLOP/s
memory: 80 GiB
memory_bandwidth: 2000 GB/s
multiprocessors: 108
scale_up_bandwidth: 300 GB/s
scale_up_reduces: false
nic_bandwidth: 200 Gb/s
host_bandwidth: 25 GB/s
power: 400 W
kernels:
  matmul_efficiency: 0.841  # Fitted to published steps.
  matmul_ramp: 123  # Fitted to published steps.
  attention_efficiency: 0.62
  portable_attention_efficiency: 0.366  # Fitted to published steps.
  attention_ramp: 254  # Fitted to published steps.
  memory_efficiency: 0.799  # Fitted to published steps.
  latency: 4 us
  slow_device_share: 0.000131  # Fitted to published steps.
  slow_device_delay: 0.25  # Fitted to published steps.
