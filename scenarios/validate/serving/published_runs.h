// The runs of builtin/data/serving_runs.csv. Each row is loaded and resolved as a user's scenario
// is, and an empty cell leaves its key to the default. docs/serving-accuracy.md names the sources.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/serving_fit.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

struct PublishedService {
  bool has_two_pools() const { return service.pools.size() > 1; }
  // As the log of a ratio. Where only the throughput was measured, that stands for the step.
  double StepError(const schema::ServingFit::Figures& predicted) const {
    return std::log(measured.tpot_s() > 0
                        ? predicted.tpot_s() / measured.tpot_s()
                        : measured.output_tokens_per_s() / predicted.output_tokens_per_s());
  }

  std::string id;
  std::string source;
  ResolvedService service;
  schema::ServingFit::Figures measured;  // 0 where the source gives none.
};

absl::StatusOr<std::vector<PublishedService>> PublishedServices(int threads);

absl::StatusOr<schema::ServingFit::Figures> PredictFigures(const ResolvedService& service);

}  // namespace goodputsim::scenarios
