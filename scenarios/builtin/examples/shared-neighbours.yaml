name: shared-neighbours
description: Two synthetic jobs straddle the same two leaves and slow each other on the uplinks. A third has a leaf to itself.
cluster:
  accelerator: h100-sxm
  nodes: 24
  accelerators_per_node: 1
  fabric: {kind: fat_tree, radix: 9, oversubscription: 8}
  collective_library: ideal
jobs:
  - name: first
    hosts: node[0-3,8-11]
    job: &job
      synthetic: {forward: 10 ms, backward: 20 ms, gradient: 2 GB}
      microbatches: 1
      overlap: {gradient: false}
      collective_algorithm: ring
      steps: 200k
  - {name: second, hosts: "node[4-7,12-15]", submit: 2 h, job: *job}
  - {name: apart, hosts: "node[16-23]", job: *job}
