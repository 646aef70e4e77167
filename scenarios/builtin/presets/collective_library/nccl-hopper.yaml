# NCCL on hopper, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 5.19 us
  network_setup: 3.97 us
  scale_up_hop: 308 ns
  network_hop: 1.13 us
  scale_up_efficiency: 34.7%
  network_efficiency: 20.7%
  local_copy: 0.467
ll128:
  setup: 14.1 us
  network_setup: 7.46 us
  scale_up_hop: 1.23 us
  network_hop: 2.2 us
  scale_up_efficiency: 77.7%
  network_efficiency: 86.6%
  local_copy: 0.628
simple:
  setup: 37 us
  network_setup: 65.6 us
  scale_up_hop: 3.41 us
  network_hop: 13.2 us
  scale_up_efficiency: 83.8%
  network_efficiency: 95.2%
  local_copy: 0.432
in_network:
  setup: 64.4 us
  network_setup: 9.13 us
  scale_up_hop: 5.78 us
  network_hop: 13.1 us
  scale_up_efficiency: 67.2%
  network_efficiency: 87.3%
  local_copy: 0
point_to_point:
  setup: 8.77 us
  network_setup: 24 us
  scale_up_hop: 2.3 us
  network_hop: 13.3 us
  scale_up_efficiency: 66.5%
  network_efficiency: 86.7%
  local_copy: 0.166
tree_efficiency: 87.5%
tree_hop_factor: 2.19
