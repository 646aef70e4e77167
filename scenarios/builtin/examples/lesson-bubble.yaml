name: lesson-bubble
description: Four stages, a forward pass of 10 ms and a backward pass of 20 ms. Nothing else takes time.
question: >-
  How many microbatches bring the bubble below 10%? Does 1F1B need fewer than GPipe?
cluster:
  accelerator: h100-sxm
  nodes: 1
  accelerators_per_node: 4
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms}
  microbatches: 8
  parallelism: {pipeline: 4}
