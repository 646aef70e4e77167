name: synthetic-pipeline
description: A synthetic job on 4 stages and 16 replicas, small enough to check by hand.
cluster:
  accelerator: h100-sxm
  nodes: 8
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms, gradient: 1 GB}
  microbatches: 8
  parallelism: {pipeline: 4}
  overlap: {gradient: false}
