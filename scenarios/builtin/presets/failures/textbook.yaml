# The textbook's node of GPUs, two NICs and two power supplies: 5,172 h between failures with 8 GPUs.
# Source: Machine Learning Systems, volume 2 (harvard-edge/cs249r_book), appendix on reliability.
# One day for a repair is an assumption.
sources:
  - {name: GPU, component: accelerator, mttf: 50000 h, repair: 1 d}
  - {name: NIC, component: node, per_node: 2, mttf: 150000 h, repair: 1 d}
  - {name: power supply, component: node, per_node: 2, mttf: 100000 h, repair: 1 d}
