name: lesson-ring-tree
description: A ring takes many small hops and a tree takes few. One switch joins the accelerators.
question: >-
  At what size do the two take the same time? Does that size rise or fall in a larger cluster?
cluster:
  accelerator: h100-sxm
  nodes: 16
  accelerators_per_node: 1
  fabric: {kind: single_switch}
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms, gradient: 1 GB}
  microbatches: 1
