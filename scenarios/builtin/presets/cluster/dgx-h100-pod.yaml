# One scalable unit of a DGX H100 SuperPOD: 32 nodes on NDR InfiniBand.
accelerator: h100-sxm
nodes: 32
accelerators_per_node: 8
nodes_per_rack: 4
nic: {bandwidth: 400 Gb/s}
fabric: {kind: rail_optimized, radix: 64}
