# NCCL on hopper, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 5.22 us
  network_setup: 3.7 us
  scale_up_hop: 305 ns
  network_hop: 1.12 us
  scale_up_efficiency: 33.7%
  network_efficiency: 21%
  local_copy: 0.415
  per_peer: 0 s
ll128:
  setup: 13.9 us
  network_setup: 7.71 us
  scale_up_hop: 1.24 us
  network_hop: 2.2 us
  scale_up_efficiency: 76.7%
  network_efficiency: 86.1%
  local_copy: 0.602
  per_peer: 0 s
simple:
  setup: 33.5 us
  network_setup: 67.4 us
  scale_up_hop: 3.21 us
  network_hop: 13.4 us
  scale_up_efficiency: 84.4%
  network_efficiency: 95%
  local_copy: 0.458
  per_peer: 0 s
in_network:
  setup: 54.8 us
  network_setup: 7.03 us
  scale_up_hop: 5.62 us
  network_hop: 13.3 us
  scale_up_efficiency: 67.3%
  network_efficiency: 88%
  local_copy: 0
  per_peer: 1.96 us
point_to_point:
  setup: 21 us
  network_setup: 6.95 us
  scale_up_hop: 3.39 us
  network_hop: 12.8 us
  scale_up_efficiency: 71.3%
  network_efficiency: 91.7%
  local_copy: 0.141
  per_peer: 526 ns
point_to_point_ll:
  setup: 6.4 us
  network_setup: 4.76 us
  scale_up_hop: 1.12 us
  network_hop: 5.35 us
  scale_up_efficiency: 45.2%
  network_efficiency: 35.7%
  local_copy: 0.289
  per_peer: 269 ns
tree_efficiency: 87.6%
deep_tree_efficiency: 74.4%
tree_hop_factor: 2.46
