# AMD Instinct MI300X. No published run checks its kernel constants.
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
scale_up_reduces: false
nic_bandwidth: 400 Gb/s
host_bandwidth: 50 GB/s
power: 750 W
kernels:
  matmul_efficiency: 0.48
  narrow_matmul_efficiency: 0.45
  matmul_ramp: 128
  attention_efficiency: 0.27
  portable_attention_efficiency: 0.2
  attention_ramp: 254  # Fitted to published steps.
  memory_efficiency: 0.75
  latency: 4 us
  slow_device_share: 0.000131  # Fitted to published steps.
  slow_device_delay: 0.25  # Fitted to published steps.
