# Meta's research cluster RSC-2, of 8,000 A100s: 2.34 failures in 1,000 node-days.
# Source: Kokolis et al., HPCA 2025, arXiv 2410.21680, as others quote it. One day for a repair is
# an assumption.
sources:
  - {name: node failure, component: node, per_1000_node_days: 2.34, repair: 1 d}
