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
kernels:
  matmul_efficiency: 0.78
  matmul_ramp: 128
  attention_efficiency: 0.35
  portable_attention_efficiency: 0.3
  attention_ramp: 254  # Fitted to published steps.
  memory_efficiency: 0.8
  latency: 4 us
  slow_device_share: 0.000131  # Fitted to published steps.
  slow_device_delay: 0.25  # Fitted to published steps.
