// Fits the constants to published runs.
//
// A simulation is slow, and a slightly noisy function of the constants. So each round simulates
// every run once, takes the log of each figure as linear in the terms, and solves that. The slopes
// come from large steps on shortened runs.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/validate/serving/published_runs.h"

namespace goodputsim::tools {

class ServingFitter {
 public:
  // `runs` must outlive it.
  explicit ServingFitter(const std::vector<scenarios::PublishedService>& runs);

  // Each call starts from the start, and sees nothing of the source that it leaves out.
  absl::StatusOr<std::vector<double>> Fit(const std::string& left_out = "");

 private:
  using Logs = std::array<double, 3>;  // Of the first token, a further token and the throughput.

  absl::Status TakeSlopes(const std::vector<size_t>& rows, const std::vector<double>& point);
  absl::StatusOr<std::vector<double>> Improve(const std::vector<size_t>& rows,
                                              const std::vector<double>& point) const;

  const std::vector<scenarios::PublishedService>& runs_;
  std::vector<std::vector<Logs>> slopes_;  // By run and constant.
};

absl::StatusOr<schema::ServingFit::Figures> PredictAt(const std::vector<double>& point,
                                                      scenarios::ResolvedService service);

}  // namespace goodputsim::tools
