# NCCL on ampere, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 8.62 us
  network_setup: 3.97 us
  scale_up_hop: 1.02 us
  network_hop: 1.13 us
  scale_up_efficiency: 19.5%
  network_efficiency: 20.7%
  local_copy: 0.335
ll128:
  setup: 26.9 us
  network_setup: 7.46 us
  scale_up_hop: 2.54 us
  network_hop: 2.2 us
  scale_up_efficiency: 64%
  network_efficiency: 86.6%
  local_copy: 0.328
simple:
  setup: 50.7 us
  network_setup: 65.6 us
  scale_up_hop: 5.36 us
  network_hop: 13.2 us
  scale_up_efficiency: 77.6%
  network_efficiency: 95.2%
  local_copy: 0.481
in_network:
  setup: 67.3 us
  network_setup: 9.13 us
  scale_up_hop: 10.9 us
  network_hop: 13.1 us
  scale_up_efficiency: 53.4%
  network_efficiency: 87.3%
  local_copy: 0
point_to_point:
  setup: 19.4 us
  network_setup: 24 us
  scale_up_hop: 4.13 us
  network_hop: 13.3 us
  scale_up_efficiency: 67.9%
  network_efficiency: 86.7%
  local_copy: 0.297
tree_efficiency: 79.2%
tree_hop_factor: 2.19
