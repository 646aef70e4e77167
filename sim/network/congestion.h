// What a fabric does when a link is full, and what came of it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/units.h"

namespace goodputsim::sim {

// The size of a stream that has always run, and always will.
inline constexpr double kEndlessBytes = 1e40;

// The defaults are those of Zhu et al., "Congestion Control for Large-Scale RDMA Deployments"
// (SIGCOMM 2015), at 40 Gb/s.
struct DcqcnSettings {
  static constexpr double kPaperBytesPerSecond = 5e9;

  double min_queue_bytes = 5e3;  // For each cable of a link.
  double max_queue_bytes = 200e3;
  double max_probability = 0.01;
  double gain = 1.0 / 256;
  double cut_interval_s = 50e-6;
  double alpha_period_s = 55e-6;
  double timer_s = 55e-6;
  double counter_bytes = 10e6;
  double fast_recoveries = 5;
  double increase_bytes_per_s = 5e6;
  double feedback_s = 50e-6;
  double packet_bytes = 1500;
};

struct Congestion {
  // max_min_network.h, pfc_network.h and dcqcn_network.h.
  enum class Model : uint8_t { kNone, kPfc, kDcqcn };

  Model model = Model::kNone;
  // What a switch holds from one cable before it pauses it. One with 64 MB that pauses at an eighth
  // of what is free does so here once five ports are full.
  double buffer_bytes = 5e6;
  DcqcnSettings dcqcn = {};
};

struct CongestionReport {
  struct Link {
    LinkId link;
    double seconds = 0;  // Paused, or marking packets.
    LinkId cause{};      // The full link behind most of that.
    double peak_queue_bytes = 0;
  };
  // A flow that pauses held back, though it does not cross the full link; or one that marks slowed.
  struct Victim {
    int32_t route;
    double lost_s = 0;  // While it was held back, against its solo rate.
    LinkId cause{};
  };

  std::vector<Link> links;
  std::vector<Victim> victims;
};

}  // namespace goodputsim::sim
