name: lesson-sites
description: Two sites compute for 3 s a step, and have 50 GB of gradients to reduce over a thin link.
question: >-
  Without local steps, the accelerators work for 3 s in every 43. How fast would the link have to
  be to match 100 local steps on this one?
cluster:
  accelerator: h100-sxm
  nodes: 2
  accelerators_per_node: 1
  nic: {bandwidth: 3200 Gb/s}  # With the streams, so that only the link between the sites binds.
  sites: {count: 2, bandwidth: 10 Gb/s, latency: 10 ms, streams: 2048}
  collective_library: ideal
job:
  synthetic: {forward: 1 s, backward: 2 s, gradient: 50 GB}
  microbatches: 1
  overlap: {gradient: false}
  local_steps: 100
