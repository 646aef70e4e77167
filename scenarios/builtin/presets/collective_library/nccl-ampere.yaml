# NCCL on ampere, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 8.7 us
  network_setup: 3.7 us
  scale_up_hop: 1.06 us
  network_hop: 1.12 us
  scale_up_efficiency: 23.5%
  network_efficiency: 21%
  local_copy: 0.499
  per_peer: 0 s
ll128:
  setup: 25.9 us
  network_setup: 7.71 us
  scale_up_hop: 2.79 us
  network_hop: 2.2 us
  scale_up_efficiency: 64.5%
  network_efficiency: 86.1%
  local_copy: 0.361
  per_peer: 0 s
simple:
  setup: 43.5 us
  network_setup: 67.4 us
  scale_up_hop: 6.09 us
  network_hop: 13.4 us
  scale_up_efficiency: 77.2%
  network_efficiency: 95%
  local_copy: 0.452
  per_peer: 0 s
in_network:
  setup: 91.4 us
  network_setup: 7.03 us
  scale_up_hop: 12 us
  network_hop: 13.3 us
  scale_up_efficiency: 54.7%
  network_efficiency: 88%
  local_copy: 0
  per_peer: 13.9 us
point_to_point:
  setup: 40.4 us
  network_setup: 6.95 us
  scale_up_hop: 7.18 us
  network_hop: 12.8 us
  scale_up_efficiency: 74.6%
  network_efficiency: 91.7%
  local_copy: 0.312
  per_peer: 4.74 us
point_to_point_ll:
  setup: 9.8 us
  network_setup: 4.76 us
  scale_up_hop: 2.5 us
  network_hop: 5.35 us
  scale_up_efficiency: 35.4%
  network_efficiency: 35.7%
  local_copy: 0.334
  per_peer: 2.68 us
tree_efficiency: 79.8%
deep_tree_efficiency: 76%
tree_hop_factor: 2.46
