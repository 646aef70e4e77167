extends: llama3-405b-16k
name: llama3-405b-16k-degraded
description: Llama 3 405B with slow devices, lost links, and a pool of spares that runs dry.
# The first two sources add up to the published rate of interruptions. The others are assumptions.
failures:
  sources:
    - {name: hardware, component: node, per_1000_node_days: 3.22, repair: 1 d}
    - {name: software, component: node, per_1000_node_days: 0.57, repair: 0}
    - {name: throttled GPU, component: accelerator, mttf: 500000 h, effect: slow, slowdown: 1.3,
       repair: 1 d, evict_after: 1 h}
    - {name: lost uplink, component: link, tier: leaf-spine, mttf: 200000 h, effect: link_down,
       repair: 12 h}
    - {name: flapping NIC, component: nic, mttf: 1000000 h, effect: flap, repair: 2 h}
recovery: {spare_nodes: 8, when_empty: shrink}
