# One scalable unit of a DGX B200 SuperPOD: 32 nodes on NDR InfiniBand.
accelerator: b200
nodes: 32
accelerators_per_node: 8
nodes_per_rack: 2
nic: {bandwidth: 400 Gb/s}
fabric: {kind: rail_optimized, radix: 64}
