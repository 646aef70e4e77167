// The keys that a plan changes, and those of them that the user holds fixed.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {

inline constexpr char kTensorKey[] = "job.parallelism.tensor";
inline constexpr char kContextKey[] = "job.parallelism.context";
inline constexpr char kPipelineKey[] = "job.parallelism.pipeline";
inline constexpr char kDataKey[] = "job.parallelism.data";
inline constexpr char kExpertKey[] = "job.parallelism.expert";
inline constexpr char kVirtualKey[] = "job.parallelism.virtual_stages";
inline constexpr char kZeroKey[] = "job.parallelism.zero";
inline constexpr char kShardGroupKey[] = "job.parallelism.shard_group";
inline constexpr char kOrderKey[] = "job.parallelism.order";
inline constexpr char kMicroBatchKey[] = "job.micro_batch";
inline constexpr char kScheduleKey[] = "job.schedule";
inline constexpr char kRecomputeKey[] = "job.recompute";
inline constexpr char kPlacementKey[] = "cluster.placement.kind";
// These suit one layout, so they go back to their defaults unless they are pinned.
inline constexpr std::array<const char*, 4> kKeysOfOneLayout = {
    "job.parallelism.sequence", "job.parallelism.expert_tensor", kShardGroupKey,
    "job.parallelism.layers_per_stage"};

// The keys that keep the scenario's values.
class Pins {
 public:
  // Takes a key, a section for all keys within it, or the last word of a key that plans search.
  static absl::StatusOr<Pins> Of(const std::vector<std::string>& paths);
  // "tensor" gives "job.parallelism.tensor". Any other path stays as it is.
  static std::string FullPath(const std::string& path);

  bool Holds(const std::string& key) const { return keys_.contains(key); }
  const std::set<std::string>& keys() const { return keys_; }

 private:
  std::set<std::string> keys_;
};

absl::Status UnsetKey(const std::string& path, schema::Scenario& scenario);

}  // namespace goodputsim::scenarios
