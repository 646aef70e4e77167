# NVIDIA H800: an H100 with slower NVLink. Power and kernel constants are the H100's.
name: h800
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
scale_up_bandwidth: 200 GB/s
scale_up_reduces: true
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 700 W
kernels:
  matmul_efficiency: 0.715  # Fitted to published steps.
  narrow_matmul_efficiency: 0.682  # Fitted to published steps.
  matmul_ramp: 172  # Fitted to published steps.
  attention_efficiency: 0.61  # Fitted to published steps.
  portable_attention_efficiency: 0.189  # Fitted to published steps.
  attention_ramp: 254  # Fitted to published steps.
  memory_efficiency: 0.81  # Fitted to published steps.
  latency: 4 us
  slow_device_share: 0.000131  # Fitted to published steps.
  slow_device_delay: 0.25  # Fitted to published steps.
