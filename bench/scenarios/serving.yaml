cluster: {accelerator: h100-sxm, nodes: 8}
serving:
  model: llama3-70b
  replicas: 8
  parallelism: {tensor: 8}
  slo: {ttft: 500 ms, tpot: 50 ms}
  load: {rate: 50/s, input_tokens: 1024, output_tokens: 256}  # bench/cases.py sets the rate.
