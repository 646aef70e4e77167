// The layouts that the plan of a service may choose among, and the scenario that each stands for.
//
//   tensor            divisors of the heads, up to twice the scale-up domain
//   pipeline          1, 2 and 4; 8 and 16 where the weights would take half the memory of a
//                     pipeline half as deep
//   expert            1, and divisors of the experts that are multiples of tensor
//   max_batch_tokens  the engine's; a quarter, a sixteenth or four times that if it saves a replica
//
// A short load at a steady rate is lengthened, to about fifteen times a request's latency and
// 10,000 requests or more. A daily cycle without autoscale is passed in as little as an hour.
// serving.outages are left out, and so is kv_capacity_tokens unless parallelism is pinned.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/study_result.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

using ServiceLayout = schema::ServicePlanResult::Layout;
using PoolLayout = schema::ServicePlanResult::Pool;

inline constexpr int64_t kMostPlannedReplicas = 10'000;

int64_t ReplicaSize(const PoolLayout& pool);
int64_t AcceleratorsOf(const PoolLayout& pool);
int64_t AcceleratorsOf(const ServiceLayout& layout);
ServiceLayout OnePool(const PoolLayout& pool);
// With its accelerators and its label.
ServiceLayout LayoutOfService(const schema::Serving& resolved);

// Of an error of ResolveService.
bool LacksMemory(const absl::Status& status);
bool LacksRoom(const absl::Status& status);

// "tensor" gives "serving.parallelism.tensor", and "prefill.tensor" that of the prefill pool. Any
// other path stays as it is.
std::string FullServicePath(const std::string& path);

class ServiceSpace {
 public:
  // A pin is a key or a section.
  static absl::StatusOr<ServiceSpace> Of(const schema::Scenario& written,
                                         const std::vector<std::string>& pins, Warnings& warnings);

  // The same on a cluster of at least so many accelerators, whatever its site can feed.
  absl::StatusOr<ServiceSpace> Enlarged(int64_t accelerators) const;
  // The same with so many requests.
  ServiceSpace WithRequests(int64_t requests) const;
  // The same with the daily period and the duration of `load`.
  ServiceSpace WithCycleOf(const sim::Load& load) const;

  // It has the network, the load and all defaults, but no pools.
  const ResolvedService& outline() const { return outline_; }
  const schema::Serving& serving() const { return outline_.serving(); }
  int64_t accelerators() const { return outline_.network.cluster.accelerators(); }
  const std::set<std::string>& pinned() const { return pinned_; }

  bool AllowsOnePool() const;
  bool AllowsTwoPools() const;
  bool SearchesBatchTokens(bool prefill) const;
  // Unset if the plan chooses them.
  std::optional<int64_t> PinnedReplicas(bool prefill, const PoolLayout& pool) const;
  std::optional<int64_t> PinnedSpares() const;

  // Each with no replicas, which stands for as many as the cluster holds.
  std::vector<PoolLayout> PoolLayouts(bool prefill) const;

  enum class Failures : uint8_t { kWithout, kWith };
  absl::StatusOr<ResolvedService> Resolve(const ServiceLayout& layout, Failures failures) const;

 private:
  ServiceSpace(schema::Scenario scenario, ResolvedService outline, std::set<std::string> pinned);

  bool FixesPools() const;
  int64_t UsualBatchTokens(bool prefill) const;

  schema::Scenario scenario_;  // As written, less what suits only its own layout.
  ResolvedService outline_;
  std::set<std::string> pinned_;
};

}  // namespace goodputsim::scenarios
