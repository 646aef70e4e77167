name: serve-daily
description: A day of long documents for Llama 3 70B. Replicas start and stop as the load rises and falls.
cluster:
  accelerator: h100-sxm
  nodes: 4
serving:
  model: llama3-70b
  parallelism: {tensor: 4}
  router: least_loaded
  autoscale: {min_replicas: 1, target_requests: 2, interval: 5 min, down_delay: 30 min}
  slo: {ttft: 10 s, attainment: 95%}
  load:
    rate: 0.5/s
    daily: {swing: 80%}
    duration: 1 d
    input_tokens: 24000
    output_tokens: 200
