# One scalable unit of a DGX A100 SuperPOD: 20 nodes on HDR InfiniBand.
accelerator: a100-80gb
nodes: 20
accelerators_per_node: 8
nodes_per_rack: 4
nic: {bandwidth: 200 Gb/s}
fabric: {kind: rail_optimized, radix: 40}
