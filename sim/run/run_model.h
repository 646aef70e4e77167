// All that the simulation of a long run depends on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/checkpoints/tier_policy.h"
#include "sim/checkpoints/training.h"
#include "sim/failures/fault.h"
#include "sim/run/rack_spares.h"
#include "sim/run/recovery_policy.h"
#include "sim/run/replica_set.h"

namespace goodputsim::sim {

// A part that is slow, flapping or missing while the job runs on.
struct Impairment {
  int32_t kind = 0;
  int32_t part = 0;
};

struct Pace {
  // For one healthy step's worth of work. Never(): the job cannot run in this state.
  RunDuration step_time;
  int culprit = -1;  // The impairment that costs most, or -1 for the missing replicas.
};

// The run's one question to the layers above: how long is a step in this state of the cluster?
class PaceModel {
 public:
  virtual ~PaceModel() = default;
  // Called from many threads. The answer must depend on the arguments alone.
  virtual Pace PaceOf(std::span<const Impairment> impairments, int replicas) const = 0;
};

struct FailureModel {
  std::vector<Parts> parts;
  std::vector<FaultKind> kinds;
  int causes = 0;
  std::unique_ptr<FaultModel> faults;
};

// A run that would go on past this is given up.
inline constexpr RunDuration kLongestRun = RunDuration::Seconds(100 * 365 * 86400.0);

struct RunModel {
  int nodes = 1;
  int replicas = 1;          // Data-parallel, each on an equal share of the nodes.
  int replica_multiple = 1;  // A shrunken job keeps a multiple of this many.
  RunDuration step_time;
  // The run ends with whichever comes first.
  int64_t steps = kEndlessSteps;
  RunDuration window = RunDuration::Never();

  std::vector<TierPolicy> tiers = {TierPolicy()};
  double assumed_mtbf_s = 0;  // Where adaptive tiers start from.
  RecoveryPolicy recovery;
  std::shared_ptr<const FailureModel> failures;
  double idle_rate = 1;  // The share of faults that strike hardware while it does not train.
  std::shared_ptr<const PaceModel> paces;  // Needed only to degrade or shrink.
  // Needed only to recover by replica or from a peer.
  std::shared_ptr<const ReplicaMap> replica_map;
  // Null: any spare takes any position. Otherwise its free nodes stand for recovery.spares.
  std::shared_ptr<const RackMap> rack_map;

  uint64_t seed = 1;
  Stride stride = Stride::kJump;
  int64_t max_faults = 5'000'000;  // In one replication; past it the run is given up.
};

}  // namespace goodputsim::sim
