# NCCL on ampere, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 8.67 us
  network_setup: 2.62 us
  scale_up_hop: 1.19 us
  network_hop: 709 ns
  scale_up_efficiency: 24.6%
  network_efficiency: 26.2%
  local_copy: 0.513
  per_peer: 0 s
  network_round: 4.03 us
  largest_round: 8 kB
ll128:
  setup: 25.3 us
  network_setup: 22.5 us
  scale_up_hop: 2.94 us
  network_hop: 1.42 us
  scale_up_efficiency: 64.6%
  network_efficiency: 87.8%
  local_copy: 0.39
  per_peer: 0 s
  network_round: 8.46 us
  largest_round: 400 kB
simple:
  setup: 44.4 us
  network_setup: 48.2 us
  scale_up_hop: 6.34 us
  network_hop: 8.95 us
  scale_up_efficiency: 77.5%
  network_efficiency: 92.7%
  local_copy: 0.464
  per_peer: 0 s
  network_round: 18.8 us
in_network:
  setup: 96.1 us
  network_setup: 3.89 us
  scale_up_hop: 12.6 us
  network_hop: 10.7 us
  scale_up_efficiency: 55.6%
  network_efficiency: 89.1%
  local_copy: 0
  per_peer: 11.4 us
point_to_point:
  setup: 40.9 us
  network_setup: 4.5 us
  scale_up_hop: 7.52 us
  network_hop: 9.17 us
  scale_up_efficiency: 74.3%
  network_efficiency: 85.6%
  local_copy: 0.304
  per_peer: 3.95 us
  network_peer: 600 ns
point_to_point_ll:
  setup: 10 us
  network_setup: 7.51 us
  scale_up_hop: 2.53 us
  network_hop: 3.47 us
  scale_up_efficiency: 36.1%
  network_efficiency: 36.6%
  local_copy: 0.334
  per_peer: 2.32 us
  network_peer: 446 ns
tree_efficiency: 77%
deep_tree_efficiency: 76%
tree_hop_factor: 1.56
wide_ring_efficiency: 97.7%
