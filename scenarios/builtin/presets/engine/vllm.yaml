# vLLM v1 as a server, with asynchronous scheduling.
name: vllm
memory_fraction: 90%
limits:
  - {architecture: ampere, max_batch: 256, max_batch_tokens: 2048}
  - {memory_below: 70 GiB, max_batch: 256, max_batch_tokens: 2048}
