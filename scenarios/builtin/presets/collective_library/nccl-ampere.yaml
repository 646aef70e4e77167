# NCCL on ampere, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 8.96 us
  network_setup: 3.1 us
  scale_up_hop: 972 ns
  network_hop: 1.23 us
  scale_up_efficiency: 24.4%
  network_efficiency: 15.1%
  local_copy: 0.451
ll128:
  setup: 26.7 us
  network_setup: 7 us
  scale_up_hop: 2.65 us
  network_hop: 2.5 us
  scale_up_efficiency: 64.4%
  network_efficiency: 67.2%
  local_copy: 0.338
simple:
  setup: 48.7 us
  network_setup: 27.9 us
  scale_up_hop: 5.44 us
  network_hop: 15.4 us
  scale_up_efficiency: 77.4%
  network_efficiency: 94.8%
  local_copy: 0.478
in_network:
  setup: 103 us
  network_setup: 16.5 us
  scale_up_hop: 10.8 us
  network_hop: 16 us
  scale_up_efficiency: 54.1%
  network_efficiency: 76.5%
  local_copy: 0
point_to_point:
  setup: 52.3 us
  network_setup: 31 us
  scale_up_hop: 6.14 us
  network_hop: 15 us
  scale_up_efficiency: 72.3%
  network_efficiency: 87%
  local_copy: 0.242
point_to_point_ll:
  setup: 13.1 us
  network_setup: 36.4 us
  scale_up_hop: 2.15 us
  network_hop: 6.26 us
  scale_up_efficiency: 32.2%
  network_efficiency: 31.5%
  local_copy: 0.191
tree_efficiency: 79.6%
tree_hop_factor: 2.65
