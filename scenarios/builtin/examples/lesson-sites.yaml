name: lesson-sites
description: Two sites compute for 3 s a step, and have 50 GB of gradients to reduce over a thin link.
cluster:
  accelerator: h100-sxm
  nodes: 2
  accelerators_per_node: 1
  sites: {count: 2, bandwidth: 10 Gb/s, latency: 10 ms, streams: 128}
  collective_library: ideal
job:
  synthetic: {forward: 1 s, backward: 2 s, gradient: 50 GB}
  microbatches: 1
  overlap: {gradient: false}
  local_steps: 100
