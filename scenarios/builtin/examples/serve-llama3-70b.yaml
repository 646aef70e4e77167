name: serve-llama3-70b
description: Llama 3 70B answers chats on eight nodes of H100s, with limits on latency and nodes that fail.
cluster:
  accelerator: h100-sxm
  nodes: 8
serving:
  model: llama3-70b
  engine: vllm
  parallelism: {tensor: 8}
  max_batch: 256
  router: least_loaded
  slo: {ttft: 1 s, tpot: 50 ms, attainment: 99%, availability: 99.9%}
  load:
    rate: 50/s
    requests: 10000
    input_tokens: {mean: 1024, stddev: 512}
    output_tokens: {mean: 256, stddev: 128}
    shared_prefix: {tokens: 256, count: 10}  # System prompts.
failures: llama3
recovery: {spare_nodes: 0}  # A replica waits for its node to be repaired.
