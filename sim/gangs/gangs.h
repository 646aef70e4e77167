// Gangs: the ranks of one program that tensor, context or expert groups tie together. They wait for
// one another in every layer, so one actor can take them through their program side by side.
//
// The groups that a gang's ranks reach through one port form a bundle, with the groups of the gangs
// at the other ends: a node's eight sends to the next stage, or a stage's eight gradient rings.
//
// A step runs in gangs if folding leaves more than ten million events, or a million over all
// samples of jitter. Each rank keeps its own clock, so the step is exact where no transfers meet.
// Where they do, a gang's parallel transfers are one flow, and flows enter the network in short
// slots of time. If the estimate of doubt.h could pass 0.5% of the step, the run starts again and
// merges less, or leaves the step to the plain executor. That estimate is no proof:
// docs/performance.md has the errors. On a dragonfly, the exact step itself moves by up to 3% when
// a latency changes by 0.01 us.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/program/program.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

struct Gangs {
  struct Gang {
    int32_t program = 0;
    Range lanes;  // In `ranks`.
    uint32_t first_port = 0;
    // Whether its ranks stay close: they meet in every layer, and their speeds differ little.
    bool in_step = true;
  };
  struct Port {
    uint32_t bundle = 0;
    uint32_t first_strand = 0;  // In `strands`, which has one for each lane.
  };
  struct Bundle {
    Range groups;  // Its strands.
    Range ends;
    Activity activity = Activity::kOtherComm;  // Of its first end.
  };
  // A gang's port in a bundle.
  struct End {
    uint32_t gang = 0;
    int32_t port = 0;
  };

  std::vector<Gang> gangs;
  std::vector<uint32_t> ranks;
  std::vector<Port> ports;
  std::vector<uint32_t> strands;  // The place of a rank's group among its bundle's.
  std::vector<Bundle> bundles;
  std::vector<uint32_t> groups;
  std::vector<End> ends;
};

// How much is run as one, from the fastest way to the safest.
enum class Merging : uint8_t {
  kOnTrial,   // As kMirrored, and a gang's tensor groups travel as one flow on trial.
  kMirrored,  // Strands with the same surroundings travel as one flow.
  kNone,      // Only tensor groups make gangs, and each strand is a flow.
};

// Empty unless each program is one stream, each port is in one group, and every group of a bundle
// reaches all of that bundle's ends.
std::optional<Gangs> FindGangs(const Workload& workload, Merging merging);

}  // namespace goodputsim::sim
