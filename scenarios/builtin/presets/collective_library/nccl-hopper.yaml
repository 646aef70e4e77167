# NCCL on hopper, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 5.19 us
  network_setup: 4.12 us
  scale_up_hop: 305 ns
  network_hop: 968 ns
  scale_up_efficiency: 33%
  network_efficiency: 27.7%
  local_copy: 0.39
  per_peer: 0 s
  network_round: 4.51 us
  largest_round: 8 kB
ll128:
  setup: 13.9 us
  network_setup: 35.4 us
  scale_up_hop: 1.23 us
  network_hop: 1.93 us
  scale_up_efficiency: 78.3%
  network_efficiency: 92.9%
  local_copy: 0.647
  per_peer: 0 s
  network_round: 9.45 us
  largest_round: 400 kB
simple:
  setup: 25.3 us
  network_setup: 75.8 us
  scale_up_hop: 3.23 us
  network_hop: 12.2 us
  scale_up_efficiency: 80.1%
  network_efficiency: 98.2%
  local_copy: 0.399
  per_peer: 0 s
  network_round: 21 us
in_network:
  setup: 46.5 us
  network_setup: 6.12 us
  scale_up_hop: 5.54 us
  network_hop: 14.6 us
  scale_up_efficiency: 67.4%
  network_efficiency: 94.4%
  local_copy: 0
  per_peer: 3.59 us
point_to_point:
  setup: 19.7 us
  network_setup: 7.08 us
  scale_up_hop: 3.34 us
  network_hop: 12.5 us
  scale_up_efficiency: 72%
  network_efficiency: 90.6%
  local_copy: 0.153
  per_peer: 1.32 us
  network_peer: 910 ns
point_to_point_ll:
  setup: 6.11 us
  network_setup: 11.8 us
  scale_up_hop: 1.12 us
  network_hop: 4.74 us
  scale_up_efficiency: 44.6%
  network_efficiency: 38.7%
  local_copy: 0.289
  per_peer: 463 ns
  network_peer: 676 ns
tree_efficiency: 88.3%
deep_tree_efficiency: 56.4%
tree_hop_factor: 1.56
wide_ring_efficiency: 84.7%
