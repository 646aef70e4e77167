// What executing a workload gives back.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/units.h"
#include "sim/network/congestion.h"
#include "sim/program/program.h"

namespace goodputsim::sim {

// A stretch of one stream's time.
struct Span {
  RankId rank;
  int32_t stream;
  Call call;  // Its block is one of the rank's program.
  Activity activity;
  Duration start;
  Duration end;
  bool critical = false;  // On the chain of dependencies that ends the step.
};

// One transfer, as seen from one member.
struct TransferSpan {
  RankId rank;
  int32_t port;
  int32_t group;     // In the workload.
  int64_t sequence;  // Within the group: with `group`, the same for all members.
  int32_t transfer;
  Duration start;
  Duration end;
};

// A link's load from `time` until its next sample.
struct LinkSample {
  LinkId link;
  Duration time;
  double utilisation;
};

// What to record beside the totals. Recording costs memory, so it is off by default.
struct TimelineRequest {
  std::vector<RankId> ranks;
  std::vector<LinkId> links;
};

struct Timeline {
  std::vector<Span> spans;  // By rank, stream and time.
  std::vector<TransferSpan> transfers;
  std::vector<LinkSample> links;
};

// Which algorithm carried some of the transfers.
struct AlgorithmUse {
  Collective collective;
  std::string algorithm;
};

struct Outcome {
  double seconds(Activity activity) const { return activity_s[static_cast<int>(activity)]; }

  Duration time;
  // The mean over ranks of the main stream's time; sums to `time`.
  std::array<double, kActivityCount> activity_s{};
  // The part of the critical path that is transfers. The rest of it is some rank's work.
  Duration critical_path_comm;
  // The mean over ranks of the time that transfers took, hidden or not, by their port's activity.
  std::array<double, kActivityCount> transfer_s{};
  // Likewise, the time that they would have taken with the network to themselves.
  std::array<double, kActivityCount> uncontended_transfer_s{};
  std::vector<double> link_bytes;  // Payload, by LinkId.
  std::vector<AlgorithmUse> algorithms;
  int64_t events = 0;           // Operations and flows simulated, after folding.
  int64_t simulated_ranks = 0;  // After folding.
  bool approximate = false;     // Run in gangs, whose transfers met one another.
  bool optimistic = false;      // A sketch that may be too fast by more than gangs claim.
  bool coarse = false;          // A sketch that may be off by 2%, either way.
  // Where some parts of a job are not waited for: how many, and the share of all work that counts.
  int late_parts = 0;
  double work_share = 1;
  Timeline timeline;
  // Its links are those of the full system. For a victim's route stands its group, or for
  // background flow b, -1 - b.
  CongestionReport congestion;
};

}  // namespace goodputsim::sim
