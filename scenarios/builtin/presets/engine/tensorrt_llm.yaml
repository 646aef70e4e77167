# TensorRT-LLM, which admits a request only if all of it fits.
name: tensorrt_llm
max_batch: 2048
memory_fraction: 90%
memory_rule: free
block_tokens: 32
chunked_prefill: false
admission: whole
costs: {request_time: 10 ms, prompt_token_time: 2 us, step_time: 1.5 ms, sequence_time: 5 us, launch_time: 300 us, expert_launch_time: 300 us}
