# NCCL on blackwell, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 7.93 us
  network_setup: 12.5 us
  scale_up_hop: 804 ns
  network_hop: 609 ns
  scale_up_efficiency: 30.4%
  network_efficiency: 26.7%
  local_copy: 0.687
  per_peer: 0 s
  network_round: 7.44 us
  largest_round: 8 kB
ll128:
  setup: 12.3 us
  network_setup: 107 us
  scale_up_hop: 5.08 us
  network_hop: 1.22 us
  scale_up_efficiency: 66.1%
  network_efficiency: 89.7%
  local_copy: 0.384
  per_peer: 0 s
  network_round: 15.6 us
  largest_round: 400 kB
simple:
  setup: 18.1 us
  network_setup: 230 us
  scale_up_hop: 4.57 us
  network_hop: 7.68 us
  scale_up_efficiency: 82.3%
  network_efficiency: 94.8%
  local_copy: 0.874
  per_peer: 0 s
  network_round: 34.6 us
in_network:
  setup: 32 us
  network_setup: 18.5 us
  scale_up_hop: 11 us
  network_hop: 9.2 us
  scale_up_efficiency: 53%
  network_efficiency: 91.1%
  local_copy: 0
  per_peer: 9.41 us
point_to_point:
  setup: 27.7 us
  network_setup: 21.4 us
  scale_up_hop: 7.87 us
  network_hop: 7.88 us
  scale_up_efficiency: 75.3%
  network_efficiency: 87.6%
  local_copy: 0.885
  per_peer: 1.21 us
  network_peer: 651 ns
point_to_point_ll:
  setup: 7.67 us
  network_setup: 35.8 us
  scale_up_hop: 2.43 us
  network_hop: 2.98 us
  scale_up_efficiency: 36.7%
  network_efficiency: 37.4%
  local_copy: 0.522
  per_peer: 605 ns
  network_peer: 484 ns
tree_efficiency: 78.2%
deep_tree_efficiency: 40.9%
tree_hop_factor: 1.56
wide_ring_efficiency: 1
