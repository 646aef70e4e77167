# NCCL on blackwell, fitted to published nccl-tests times.
# Written by tools/fit_collectives.
kind: nccl
ll:
  setup: 7.92 us
  network_setup: 3.97 us
  scale_up_hop: 806 ns
  network_hop: 1.13 us
  scale_up_efficiency: 26.6%
  network_efficiency: 20.7%
  local_copy: 0.507
ll128:
  setup: 95 us
  network_setup: 7.46 us
  scale_up_hop: 4.81 us
  network_hop: 2.2 us
  scale_up_efficiency: 59.4%
  network_efficiency: 86.6%
  local_copy: 0.775
simple:
  setup: 12.5 us
  network_setup: 65.6 us
  scale_up_hop: 6.47 us
  network_hop: 13.2 us
  scale_up_efficiency: 84%
  network_efficiency: 95.2%
  local_copy: 0.727
in_network:
  setup: 21.6 us
  network_setup: 9.13 us
  scale_up_hop: 10.2 us
  network_hop: 13.1 us
  scale_up_efficiency: 35%
  network_efficiency: 87.3%
  local_copy: 0
point_to_point:
  setup: 9.84 us
  network_setup: 24 us
  scale_up_hop: 4.63 us
  network_hop: 13.3 us
  scale_up_efficiency: 67%
  network_efficiency: 86.7%
  local_copy: 0.85
tree_efficiency: 80.6%
tree_hop_factor: 2.19
