// Fits a collective library's costs to measured times.
//
// Each cost is its starting value times some factors: one for that cost alone, and one that it
// shares with the same cost of the other protocols. The loss is the absolute log error, so that a
// stray row counts for little, plus a penalty on each factor's log, so that a cost on which the
// data is silent stays put or follows its kind. Factors are optimised in turn with Brent's method.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/library.pb.h"
#include "sim/base/units.h"
#include "sim/program/program.h"
#include "workloads/collectives/library.h"
#include "workloads/collectives/shape.h"
#include "workloads/execution/execution.h"

namespace goodputsim::scenarios {

struct TimedCollective {
  size_t library = 0;  // Which of the libraries that are fitted together.
  sim::Transfer transfer;
  workloads::Shape shape;
  // Simulated over closed-form time: the fit evaluates the form, and this keeps the fabric's
  // effect.
  double fabric_factor = 1;
  double simulated_s = 0;
  double measured_s = 0;
  const workloads::Algorithm* algorithm = nullptr;  // The one that ran, where that is known.
  std::optional<workloads::Protocol> protocol = {};
};

absl::StatusOr<TimedCollective> TimeOnNetwork(const sim::Transfer& transfer,
                                              const workloads::Network& network,
                                              std::span<const AcceleratorId> members,
                                              double measured_s);

// Several libraries are drawn to the same costs between nodes, of which there are few measurements.
// Rows under 16 MiB matter less to a training step, and count `small_weight` times.
std::vector<workloads::CollectiveLibrary> FitLibraries(
    std::vector<workloads::CollectiveLibrary> start, std::span<const TimedCollective> rows,
    double small_weight);

// As a scenario's section, rounded to three digits.
schema::CollectiveLibrary ToSection(const workloads::CollectiveLibrary& library);

}  // namespace goodputsim::scenarios
