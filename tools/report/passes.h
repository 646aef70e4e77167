// A recorded timeline, regrouped by rank and stream, and into passes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/program/outcome.h"

namespace goodputsim::tools {

std::span<const sim::Span> SpansOf(const sim::Timeline& timeline, RankId rank, int32_t stream);
std::span<const sim::TransferSpan> TransfersOf(const sim::Timeline& timeline, RankId rank);

// The spans of each call of a block, from its first work to its last. The wait for a pass's input
// is thus no part of it.
std::vector<std::span<const sim::Span>> PassesOf(std::span<const sim::Span> stream);

}  // namespace goodputsim::tools
