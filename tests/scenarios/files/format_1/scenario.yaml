format: 1
name: format-1
seed: 1
replications: 20
cluster:
  accelerator: h100-sxm
  nodes: 2
  accelerators_per_node: 8
  scale_up: {bandwidth: 450 GB/s, latency: 1 us, domain: 8}
  nic: {count: 8, bandwidth: 400 Gb/s, latency: 2 us}
  fabric: {kind: fat_tree, radix: 64, oversubscription: 1, hop_latency: 300 ns, routing: adaptive}
  collective_library: ideal
  storage: {write_bandwidth: 2 TB/s, read_bandwidth: 2 TB/s}
job:
  synthetic: {forward: 10 ms, backward: 20 ms, activation: 0 B, gradient: 0 B}
  microbatches: 8
  parallelism: {pipeline: 4}
  schedule: 1f1b
  duration: 10 d
failures:
  sources:
    - {name: gpu, component: accelerator, mttf: 500 h, repair: 1 d}
    - {name: host, component: node, mttf: 5 y, distribution: weibull, shape: 0.7, repair: 6 h}
checkpoint: {interval: young_daly, write_time: 2 min}
recovery: {detection: 1 min, restart: 5 min, load: 1 min, warmup: 30 s, spare_nodes: 16}
