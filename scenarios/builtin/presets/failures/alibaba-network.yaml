# The network alone: each month 0.057% of NIC links fail and 0.051% of switches crash.
# Source: Qian et al., "Alibaba HPN", SIGCOMM 2024, where the switches are those at the top of a
# rack. A month counts as 730 h, and the repair times are assumptions.
sources:
  - {name: NIC link, component: nic, mttf: 1280700 h, repair: 4 h}
  - {name: switch, component: switch, mttf: 1431400 h, repair: 4 h}
