// Simulates a service: requests arrive, a router spreads them over replicas, and those take steps.
//
//   ServiceModel model = {.pools = {pool}, .load = {.rate_per_s = 40, .requests = 10'000}};
//   ASSIGN_OR_RETURN(const ServiceOutcome outcome, SimulateService(model));
//
// Every request ends as completed, rejected or failed, and then the simulation ends.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/base/progress.h"
#include "sim/serving/autoscaler.h"
#include "sim/serving/kv_transfers.h"
#include "sim/serving/load.h"
#include "sim/serving/outages.h"
#include "sim/serving/outcome.h"
#include "sim/serving/pool_model.h"
#include "sim/serving/router.h"

namespace goodputsim::sim {

struct ServiceModel {
  // One, or a decode pool and then a prefill pool. Replicas are numbered through both.
  std::vector<PoolModel> pools = {};
  Load load = {};
  RouterKind router = RouterKind::kRoundRobin;
  std::optional<int64_t> queue_limit = {};
  int64_t max_request_tokens = INT64_MAX;
  int32_t retries = 0;
  // From sending a request until it joins a queue.
  double request_s = 0;
  double prompt_token_s = 0;
  std::shared_ptr<const KvFabric> fabric = nullptr;  // Needed with two pools.
  bool prefill_sends_first_token = false;
  std::shared_ptr<const OutageModel> outages = nullptr;
  std::optional<AutoscalePolicy> autoscale = {};  // Of the first pool.
  uint64_t seed = 1;
  double step_factor = 1;  // On the time of every step.

  bool step_by_step = false;
  bool takes_samples = false;
  ProgressCallback progress = nullptr;
};

absl::StatusOr<ServiceOutcome> SimulateService(const ServiceModel& model);

}  // namespace goodputsim::sim
