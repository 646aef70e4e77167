description: Synthetic training jobs that straddle the leaves of an oversubscribed fat-tree.
cluster: {accelerator: h200, nodes: 64, fabric: {kind: fat_tree, oversubscription: 7}}
jobs:
  - name: 8b
    nodes: 10
    arrivals: {rate: 1/h, count: 4}
    runtime: 5 h
    job: {model: llama3-8b, sequence_length: 8192, microbatches: 2, parallelism: {zero: 3}}
  - name: 70b
    nodes: 12
    arrivals: {rate: 1/h, count: 3}
    runtime: 5 h
    job:
      model: llama3-70b
      sequence_length: 4096
      microbatches: 8
      parallelism: {tensor: 8, pipeline: 4}
  - name: experts
    nodes: 8
    arrivals: {rate: 1/h, count: 3}
    runtime: 5 h
    job: {model: qwen3-30b-a3b, sequence_length: 4096, microbatches: 2, parallelism: {expert: 32}}
