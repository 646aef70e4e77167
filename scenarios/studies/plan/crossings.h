// Which dimension crosses between sites. It is the slowest in the order of ranks, so a plan
// searches once with data last and once with pipeline last, and takes the best of both.
#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/studies/plan/pins.h"
#include "scenarios/studies/plan/search.h"

namespace goodputsim::scenarios {

// Not under local steps, where it is data, nor if the order is pinned.
bool ChoosesCrossing(const schema::Scenario& scenario, const Pins& pins);

// `search` gets a scenario with its order, and a score above which layouts are of no interest.
absl::StatusOr<SearchOutcome> SearchEachCrossing(
    const schema::Scenario& scenario, const Pins& pins, size_t leaders,
    absl::FunctionRef<absl::StatusOr<SearchOutcome>(const schema::Scenario&, double)> search);

}  // namespace goodputsim::scenarios
