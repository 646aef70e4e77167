# Meta's research cluster RSC-1, of 16,000 A100s: 6.50 failures in 1,000 node-days.
# Source: Kokolis et al., HPCA 2025, arXiv 2410.21680, as others quote it. The rate moved between
# about 2.5 and 17.5 over eleven months. One day for a repair is an assumption.
sources:
  - {name: node failure, component: node, per_1000_node_days: 6.50, repair: 1 d}
