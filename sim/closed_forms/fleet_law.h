// The closed forms of a training step, from Machine Learning Systems, volume 2.
//
//   FleetLaw law{.compute_s = 1.8, .comm_s = 0.01167};
//   law.scaling_efficiency();  // 0.9936
#pragma once

namespace goodputsim::sim {

// T_step(N) = T_compute / N + T_comm(N) + T_sync(N) - T_overlap.
struct FleetLaw {
  double time_s() const { return compute_s + comm_s + sync_s - overlap_s; }
  // T_1 / (N T_N), where T_1 is the whole step's work on one device.
  double scaling_efficiency() const { return compute_s / time_s(); }

  double compute_s = 0;  // The whole step's work, divided by N already.
  double comm_s = 0;
  double sync_s = 0;
  double overlap_s = 0;
};

// The idle share of a pipeline of equal stages with free transfers: (p - 1) / (p - 1 + m V).
double BubbleFraction(int stages, int microbatches, int virtual_stages);

}  // namespace goodputsim::sim
