description: The two-level fat-tree of 1,024 hosts on which SimGrid's collectives run.
cluster:
  accelerator: h100-sxm
  nodes: 1024
  accelerators_per_node: 1
  nic: {bandwidth: 50 GB/s}
  fabric: {kind: fat_tree, radix: 64}
  collective_library: ideal
