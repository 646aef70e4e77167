description: >-
  A synthetic month of 200 training jobs on 16,384 accelerators, with failures. The leaves are
  oversubscribed 4:1, so jobs that share one slow each other.
cluster: {accelerator: h200, nodes: 2048, fabric: {kind: fat_tree, oversubscription: 4}}
failures: llama3
checkpoint: async
recovery: {spare_nodes: 16}
scheduler: {policy: easy, placement: best_fit}
jobs:
  - name: 8b-8
    nodes: 8
    arrivals: {rate: 0.8/d, count: 24, burstiness: 0.3}
    runtime: {mean: 41 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 4
      parallelism: {zero: 3}
  - name: 8b-16
    nodes: 16
    arrivals: {rate: 0.667/d, count: 20, burstiness: 0.3}
    runtime: {mean: 54 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 4
      parallelism: {zero: 3}
  - name: 8b-32
    nodes: 32
    arrivals: {rate: 0.533/d, count: 16, burstiness: 0.3}
    runtime: {mean: 54 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 2
      parallelism: {zero: 3}
  - name: 8b-64
    nodes: 64
    arrivals: {rate: 0.333/d, count: 10, burstiness: 0.3}
    runtime: {mean: 69 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 2
      parallelism: {zero: 3}
  - name: 8b-tp-24
    nodes: 24
    arrivals: {rate: 0.467/d, count: 14, burstiness: 0.3}
    runtime: {mean: 54 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 8
      parallelism: {tensor: 2, zero: 1}
  - name: 8b-tp-64
    nodes: 64
    arrivals: {rate: 0.333/d, count: 10, burstiness: 0.3}
    runtime: {mean: 69 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 4
      parallelism: {tensor: 2, zero: 1}
  - name: 8b-tp-128
    nodes: 128
    arrivals: {rate: 0.267/d, count: 8, burstiness: 0.3}
    runtime: {mean: 82 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-8b
      sequence_length: 8192
      microbatches: 4
      parallelism: {tensor: 2, zero: 1}
  - name: 70b-32
    nodes: 32
    arrivals: {rate: 0.467/d, count: 14, burstiness: 0.3}
    runtime: {mean: 69 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 32
      parallelism: {tensor: 8, pipeline: 4, zero: 1}
  - name: 70b-64
    nodes: 64
    arrivals: {rate: 0.4/d, count: 12, burstiness: 0.3}
    runtime: {mean: 82 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 32
      parallelism: {tensor: 8, pipeline: 4, zero: 1}
  - name: 70b-128
    nodes: 128
    arrivals: {rate: 0.333/d, count: 10, burstiness: 0.3}
    runtime: {mean: 110 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 16
      parallelism: {tensor: 8, pipeline: 4, zero: 1}
  - name: 70b-256
    nodes: 256
    arrivals: {rate: 0.267/d, count: 8, burstiness: 0.3}
    runtime: {mean: 138 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 16
      parallelism: {tensor: 8, pipeline: 4, zero: 1}
  - name: 70b-fsdp-32
    nodes: 32
    arrivals: {rate: 0.4/d, count: 12, burstiness: 0.3}
    runtime: {mean: 69 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 4
      parallelism: {tensor: 8, zero: 3}
  - name: 70b-fsdp-128
    nodes: 128
    arrivals: {rate: 0.267/d, count: 8, burstiness: 0.3}
    runtime: {mean: 110 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 4
      parallelism: {tensor: 8, zero: 3}
  - name: 70b-fsdp-256
    nodes: 256
    arrivals: {rate: 0.133/d, count: 4, burstiness: 0.3}
    runtime: {mean: 138 h, distribution: lognormal, shape: 0.3}
    job:
      model: llama3-70b
      sequence_length: 8192
      microbatches: 4
      parallelism: {tensor: 8, zero: 3}
  - name: mixtral-16
    nodes: 16
    arrivals: {rate: 0.4/d, count: 12, burstiness: 0.3}
    runtime: {mean: 54 h, distribution: lognormal, shape: 0.3}
    job:
      model: mixtral-8x7b
      sequence_length: 4096
      microbatches: 16
      parallelism: {pipeline: 4, expert: 8, zero: 1}
  - name: mixtral-64
    nodes: 64
    arrivals: {rate: 0.267/d, count: 8, burstiness: 0.3}
    runtime: {mean: 82 h, distribution: lognormal, shape: 0.3}
    job:
      model: mixtral-8x7b
      sequence_length: 4096
      microbatches: 16
      parallelism: {pipeline: 4, expert: 8, zero: 1}
  - name: qwen-16
    nodes: 16
    arrivals: {rate: 0.2/d, count: 6, burstiness: 0.3}
    runtime: {mean: 54 h, distribution: lognormal, shape: 0.3}
    job:
      model: qwen3-30b-a3b
      sequence_length: 4096
      microbatches: 4
      parallelism: {expert: 32, zero: 1}
  - name: qwen-64
    nodes: 64
    arrivals: {rate: 0.133/d, count: 4, burstiness: 0.3}
    runtime: {mean: 82 h, distribution: lognormal, shape: 0.3}
    job:
      model: qwen3-30b-a3b
      sequence_length: 4096
      microbatches: 4
      parallelism: {expert: 32, zero: 1}
