name: lesson-incast
description: Two replicas all-reduce 1 GB over a link that also carries an incast to a third node.
question: >-
  The cable has room for the incast and for three such jobs. How long is a step when the senders
  offer 800 Gb/s, and full links pause those before them (pfc)?
cluster:
  accelerator: h100-sxm
  nodes: 11
  accelerators_per_node: 1
  fabric:
    kind: explicit
    congestion: pfc
    links:
      - {from: "node0,node[3-10]", to: left}
      - {from: "node[1-2]", to: right}
      - {from: left, to: right, bandwidth: 1600 Gb/s}
  collective_library: ideal
job:
  synthetic: {forward: 100 ms, backward: 200 ms, gradient: 1 GB}
  microbatches: 1
  parallelism: {data: 2}
  overlap: {gradient: false}
conditions:
  traffic: [{from: "node[3-10]", to: node2, rate: 800 Gb/s}]
