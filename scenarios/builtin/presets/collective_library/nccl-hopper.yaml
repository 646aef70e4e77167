# NCCL on hopper, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 5.22 us
  network_setup: 3.1 us
  scale_up_hop: 297 ns
  network_hop: 1.23 us
  scale_up_efficiency: 33.9%
  network_efficiency: 15.1%
  local_copy: 0.422
ll128:
  setup: 12.3 us
  network_setup: 7 us
  scale_up_hop: 1.2 us
  network_hop: 2.5 us
  scale_up_efficiency: 75.7%
  network_efficiency: 67.2%
  local_copy: 0.623
simple:
  setup: 30.1 us
  network_setup: 27.9 us
  scale_up_hop: 3.45 us
  network_hop: 15.4 us
  scale_up_efficiency: 83.5%
  network_efficiency: 94.8%
  local_copy: 0.454
in_network:
  setup: 63.2 us
  network_setup: 16.5 us
  scale_up_hop: 5.67 us
  network_hop: 16 us
  scale_up_efficiency: 66.9%
  network_efficiency: 76.5%
  local_copy: 0
point_to_point:
  setup: 23 us
  network_setup: 31 us
  scale_up_hop: 3.4 us
  network_hop: 15 us
  scale_up_efficiency: 70.5%
  network_efficiency: 87%
  local_copy: 0.113
point_to_point_ll:
  setup: 7.17 us
  network_setup: 36.4 us
  scale_up_hop: 1.13 us
  network_hop: 6.26 us
  scale_up_efficiency: 45%
  network_efficiency: 31.5%
  local_copy: 0.231
tree_efficiency: 90.4%
tree_hop_factor: 2.65
