name: serve-deepseek-v3
description: DeepSeek-V3 on H200s, with separate pools for prefill and decode, and data-parallel attention.
cluster:
  accelerator: h200
  nodes: 4
serving:
  model: deepseek-v3
  engine: sglang
  precision: fp8
  replicas: 1
  parallelism: {tensor: 1, expert: 16}
  prefill: {replicas: 2, parallelism: {tensor: 1, expert: 8}}
  max_batch: 64  # On each rank.
  router: least_loaded
  slo: {ttft: 5 s, tpot: 80 ms}
  load:
    rate: 15/s
    requests: 10000
    input_tokens: {mean: 2000, stddev: 500}
    output_tokens: {mean: 400, stddev: 100}
