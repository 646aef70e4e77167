// Which ranks a timeline or a trace shows.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sim/base/units.h"
#include "sim/program/program.h"

namespace goodputsim::tools {

inline constexpr size_t kMaxRanksDrawn = 128;

// The pipeline of the slowest rank, which sets the pace, then one rank of each other program. In
// the order of programs, and so of stages.
std::vector<RankId> RepresentativeRanks(const sim::Workload& workload);

// "0,8,16-23" or "all", in rising order. Empty: the first kMaxRanksDrawn representatives.
absl::StatusOr<std::vector<RankId>> TracedRanks(const sim::Workload& workload,
                                                absl::string_view list);

}  // namespace goodputsim::tools
