# NCCL on blackwell, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 7.92 us
  network_setup: 3.1 us
  scale_up_hop: 812 ns
  network_hop: 1.23 us
  scale_up_efficiency: 29.3%
  network_efficiency: 15.1%
  local_copy: 0.625
ll128:
  setup: 13.6 us
  network_setup: 7 us
  scale_up_hop: 5.3 us
  network_hop: 2.5 us
  scale_up_efficiency: 74.6%
  network_efficiency: 67.2%
  local_copy: 0.522
simple:
  setup: 17.1 us
  network_setup: 27.9 us
  scale_up_hop: 6.57 us
  network_hop: 15.4 us
  scale_up_efficiency: 86.1%
  network_efficiency: 94.8%
  local_copy: 1
in_network:
  setup: 236 us
  network_setup: 16.5 us
  scale_up_hop: 14.2 us
  network_hop: 16 us
  scale_up_efficiency: 42.3%
  network_efficiency: 76.5%
  local_copy: 0
point_to_point:
  setup: 31.5 us
  network_setup: 31 us
  scale_up_hop: 8.94 us
  network_hop: 15 us
  scale_up_efficiency: 75.3%
  network_efficiency: 87%
  local_copy: 0.884
point_to_point_ll:
  setup: 9.86 us
  network_setup: 36.4 us
  scale_up_hop: 2.77 us
  network_hop: 6.26 us
  scale_up_efficiency: 35.4%
  network_efficiency: 31.5%
  local_copy: 0.334
tree_efficiency: 69.4%
tree_hop_factor: 2.65
