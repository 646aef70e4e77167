name: lesson-fleet-law
description: Replicas compute for 300 ms on average, then all-reduce 1 GB. The Fleet Law knows only the average.
question: >-
  Jitter leaves the average rank exactly as fast. Why does the step get slower, and why more so in
  a larger cluster?
cluster:
  accelerator: h100-sxm
  nodes: 16
  collective_library: ideal
job:
  synthetic: {forward: 100 ms, backward: 200 ms, gradient: 1 GB}
  microbatches: 1
  overlap: {gradient: false}
conditions: {jitter: 5%}
