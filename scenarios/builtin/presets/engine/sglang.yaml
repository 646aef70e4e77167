# SGLang, whose prompts stall decoding.
name: sglang
max_batch: 4096
limits:
  - {memory_below: 60 GiB, max_batch_tokens: 4096}
  - {memory_below: 160 GiB, max_batch_tokens: 8192}
max_batch_tokens: 16384
memory_rule: static
block_tokens: 1
mixed_steps: false
admission: estimate
costs: {request_time: 10 ms, prompt_token_time: 2 us, step_time: 1.5 ms, sequence_time: 5 us, launch_time: 300 us, expert_launch_time: 300 us}
