#include "tools/report/passes.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace goodputsim::tools {

std::span<const sim::Span> SpansOf(const sim::Timeline& timeline, RankId rank, int32_t stream) {
  const auto key = [](const sim::Span& span) { return std::pair(span.rank, span.stream); };
  return {std::ranges::lower_bound(timeline.spans, std::pair(rank, stream), {}, key),
          std::ranges::upper_bound(timeline.spans, std::pair(rank, stream), {}, key)};
}

std::span<const sim::TransferSpan> TransfersOf(const sim::Timeline& timeline, RankId rank) {
  return {std::ranges::lower_bound(timeline.transfers, rank, {}, &sim::TransferSpan::rank),
          std::ranges::upper_bound(timeline.transfers, rank, {}, &sim::TransferSpan::rank)};
}

std::vector<std::span<const sim::Span>> PassesOf(std::span<const sim::Span> stream) {
  const auto call_of = [](const sim::Span& span) {
    return std::tuple(span.call.block, span.call.microbatch, span.call.chunk);
  };
  std::vector<std::span<const sim::Span>> passes;
  for (const sim::Span& span : stream) {
    if (!IsWork(span.activity)) continue;
    if (passes.empty() || call_of(passes.back().front()) != call_of(span)) {
      passes.emplace_back(&span, 1);
    } else {
      passes.back() = {passes.back().data(), &span + 1};
    }
  }
  return passes;
}

}  // namespace goodputsim::tools
