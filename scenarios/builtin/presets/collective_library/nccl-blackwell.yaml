# NCCL on blackwell, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 7.93 us
  network_setup: 3.7 us
  scale_up_hop: 817 ns
  network_hop: 1.12 us
  scale_up_efficiency: 27.5%
  network_efficiency: 21%
  local_copy: 0.548
  per_peer: 0 s
ll128:
  setup: 108 us
  network_setup: 7.71 us
  scale_up_hop: 3.6 us
  network_hop: 2.2 us
  scale_up_efficiency: 63.1%
  network_efficiency: 86.1%
  local_copy: 0.751
  per_peer: 0 s
simple:
  setup: 13.1 us
  network_setup: 67.4 us
  scale_up_hop: 6.03 us
  network_hop: 13.4 us
  scale_up_efficiency: 80.2%
  network_efficiency: 95%
  local_copy: 0.645
  per_peer: 0 s
in_network:
  setup: 26.8 us
  network_setup: 7.03 us
  scale_up_hop: 9.85 us
  network_hop: 13.3 us
  scale_up_efficiency: 50.8%
  network_efficiency: 88%
  local_copy: 0
  per_peer: 5.65 us
point_to_point:
  setup: 28.4 us
  network_setup: 6.95 us
  scale_up_hop: 7.48 us
  network_hop: 12.8 us
  scale_up_efficiency: 74.4%
  network_efficiency: 91.7%
  local_copy: 0.849
  per_peer: 899 ns
point_to_point_ll:
  setup: 8.2 us
  network_setup: 4.76 us
  scale_up_hop: 2.25 us
  network_hop: 5.35 us
  scale_up_efficiency: 34.9%
  network_efficiency: 35.7%
  local_copy: 0.461
  per_peer: 442 ns
tree_efficiency: 86.7%
deep_tree_efficiency: 38.1%
tree_hop_factor: 2.46
