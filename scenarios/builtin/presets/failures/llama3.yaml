# The unexpected interruptions of Llama 3 405B: 419 in 54 days on 16,384 H100s.
# Source: Llama Team, "The Llama 3 Herd of Models", arXiv 2407.21783, table 5. Each MTTF is 54 days
# times 16,384 accelerators or NICs, or 2,048 nodes, over the count beside it. The paper gives no
# repair times and no delay for corruption: one day for hardware and 10 min are assumptions.
sources:
  - {name: faulty GPU, component: accelerator, mttf: 143471 h, repair: 1 d}  # 148
  - {name: GPU HBM3, component: accelerator, mttf: 294912 h, repair: 1 d}  # 72
  - {name: software bug, component: node, mttf: 49152 h, repair: 0}  # 54
  - {name: switch or cable, component: nic, mttf: 606676 h, repair: 1 d}  # 35
  - {name: host maintenance, component: node, mttf: 82944 h, repair: 1 d}  # 32
  - {name: GPU SRAM, component: accelerator, mttf: 1117561 h, repair: 1 d}  # 19
  - {name: GPU system processor, component: accelerator, mttf: 1249039 h, repair: 1 d}  # 17
  - {name: NIC, component: nic, mttf: 3033381 h, repair: 1 d}  # 7
  - {name: NCCL watchdog timeout, component: node, mttf: 379173 h, repair: 0, effect: hang}  # 7
  - {name: silent data corruption, component: accelerator, mttf: 3538944 h, repair: 1 d,
     effect: corruption, found_after: 10 min}  # 6
  - {name: GPU thermal interface, component: accelerator, mttf: 3538944 h, repair: 1 d}  # 6
  - {name: SSD, component: node, mttf: 884736 h, repair: 1 d}  # 3
  - {name: power supply, component: node, mttf: 884736 h, repair: 1 d}  # 3
  - {name: chassis, component: node, mttf: 1327104 h, repair: 1 d}  # 2
  - {name: IO expansion board, component: node, mttf: 1327104 h, repair: 1 d}  # 2
  - {name: dependency, component: node, mttf: 1327104 h, repair: 0}  # 2
  - {name: CPU, component: node, mttf: 1327104 h, repair: 1 d}  # 2
  - {name: system memory, component: node, mttf: 1327104 h, repair: 1 d}  # 2
