name: serve-crash
description: One of three replicas crashes. Requests queue behind the other two, for longer than it is down.
cluster:
  accelerator: h100-sxm
  nodes: 3
serving:
  model: llama3-70b
  parallelism: {tensor: 8}
  max_batch: 128
  router: least_loaded
  outages: [{at: 2 min, replica: 0}]
  slo: {ttft: 1 s}
  load: {rate: 24/s, duration: 12 min, input_tokens: 1024, output_tokens: 256}
recovery: {detection: 30 s, restart: 1 min, warmup: 30 s}
