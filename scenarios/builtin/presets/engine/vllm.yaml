# vLLM v1 as a server, with asynchronous scheduling.
name: vllm
memory_fraction: 90%
limits:
  - {architecture: ampere, max_batch: 256, max_batch_tokens: 2048}
  - {memory_below: 70 GiB, max_batch: 256, max_batch_tokens: 2048}
costs: {request_time: 10 ms, prompt_token_time: 2 us, step_time: 1.5 ms, sequence_time: 5 us, launch_time: 300 us, expert_launch_time: 300 us}
