name: shared-cluster
description: Two training jobs, a service and synthetic streams of experiments share 64 nodes, with priorities, preemption and failures.
replications: 20
cluster: {accelerator: h100-sxm, nodes: 64, fabric: {radix: 32}}
jobs:
  - name: chat
    group: product
    nodes: 2
    priority: 20
    runtime: 14 d
    serving:
      model: llama3-70b
      parallelism: {tensor: 8}
      slo: {ttft: 1 s}
      load: {rate: 8/s, requests: 1000, input_tokens: 1024, output_tokens: 256}
  - name: pretraining
    group: research
    nodes: 32
    submit: 2 d
    priority: 10
    job: {model: llama3-70b, sequence_length: 8192, global_batch: 256, parallelism: {tensor: 8, pipeline: 4}, tokens: 200B}
  - name: fine-tuning
    group: product
    nodes: 8
    submit: 4 d
    priority: 5
    job: {model: llama3-8b, sequence_length: 8192, global_batch: 128, parallelism: {tensor: 2}, tokens: 200B}
  - name: evaluation
    group: product
    nodes: 8
    priority: 5
    arrivals: {rate: 2/d, duration: 14 d}
    runtime: 1 h
  - name: experiment
    group: research
    nodes: 4
    arrivals: {rate: 19/d, duration: 14 d}
    runtime: {mean: 6 h, distribution: exponential}
    checkpoint: {interval: 1 h, write_time: 30 s}
  - name: notebook
    group: students
    accelerators: 2
    arrivals: {rate: 20/d, duration: 14 d}
    runtime: {mean: 4 h, distribution: exponential}
scheduler:
  policy: easy
  placement: tree
  preemption: {when: priority, min_run: 10 min}
failures: meta-rsc1
checkpoint: async
recovery: {spare_nodes: 1}
