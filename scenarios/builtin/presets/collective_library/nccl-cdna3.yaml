# NCCL on cdna3.
kind: nccl
ll: {setup: 5 us, scale_up_hop: 0.3 us, network_hop: 1.5 us, scale_up_efficiency: 0.3, network_efficiency: 0.4, local_copy: 0.4}
ll128: {setup: 12 us, scale_up_hop: 1.4 us, network_hop: 2.5 us, scale_up_efficiency: 0.7, network_efficiency: 0.9, local_copy: 0.4}
simple: {setup: 20 us, scale_up_hop: 3 us, network_hop: 12 us, scale_up_efficiency: 0.8, network_efficiency: 0.97, local_copy: 0.4}
in_network: {setup: 40 us, scale_up_hop: 5 us, network_hop: 12 us, scale_up_efficiency: 0.66, network_efficiency: 0.95, local_copy: 0}
point_to_point: {setup: 8 us, scale_up_hop: 2 us, network_hop: 20 us, scale_up_efficiency: 0.75, network_efficiency: 0.92, local_copy: 0.3}
tree_efficiency: 0.85
tree_hop_factor: 1.5
