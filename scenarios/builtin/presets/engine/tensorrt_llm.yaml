# TensorRT-LLM, which admits a request only if all of it fits.
name: tensorrt_llm
max_batch: 2048
memory_fraction: 90%
memory_rule: free
block_tokens: 32
chunked_prefill: false
admission: whole
