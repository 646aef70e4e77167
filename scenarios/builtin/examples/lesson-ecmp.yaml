name: lesson-ecmp
description: 128 replicas, scattered over a two-tier fat-tree, all-reduce 2 GB in a ring after 30 ms of compute.
question: >-
  Which is faster: a 3:1 fabric with adaptive routing, or a non-blocking one with ECMP?
cluster:
  accelerator: h100-sxm
  nodes: 128
  accelerators_per_node: 1
  fabric: {kind: fat_tree, radix: 24, oversubscription: 1, routing: adaptive}
  placement: random
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms, gradient: 2 GB}
  microbatches: 1
  overlap: {gradient: false}
  collective_algorithm: ring
