// The names and sizes that `collective` takes.
#include "scenarios/simulate/collective.h"

#include "absl/strings/str_split.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<Bytes> ParseSize(absl::string_view text) {
  constexpr double kLargest = 1e15;
  const absl::StatusOr<double> bytes = ParseQuantity(text, schema::BYTES);
  if (!bytes.ok()) return BadInput("--size", bytes.status().message());
  if (*bytes < 0 || *bytes > kLargest) {
    return BadInput("--size", Excerpt(text), " is out of range. Give a size from 0 B to ",
                    FormatBytes(kLargest), ".");
  }
  if (*bytes > 0 && *bytes < 1)
    return BadInput("--size", Excerpt(text), " is less than a byte. Give 0, or 1 B or more.");
  return Bytes::Round(*bytes);
}

}  // namespace

std::vector<std::string> OperationNames() {
  std::vector<std::string> names;
  for (int c = 0; c <= static_cast<int>(sim::Collective::kSendRecv); ++c) {
    names.emplace_back(sim::NameOf(static_cast<sim::Collective>(c)));
  }
  return names;
}

std::vector<std::string> AlgorithmNames() {
  std::vector<std::string> names = {"auto"};
  for (const workloads::Algorithm* algorithm : workloads::AllAlgorithms())
    names.emplace_back(algorithm->name);
  return names;
}

absl::StatusOr<sim::Collective> ParseOperation(absl::string_view name) {
  const std::vector<std::string> names = OperationNames();
  for (size_t c = 0; c < names.size(); ++c) {
    if (names[c] == name) return static_cast<sim::Collective>(c);
  }
  return BadInput("--op", "unknown operation ", Excerpt(name), ".", SuggestOrList(name, names));
}

double BusFactor(absl::string_view op, int64_t ranks) {
  const double others = static_cast<double>(ranks - 1) / static_cast<double>(ranks);
  if (op == "all_reduce") return 2 * others;
  return op == "all_gather" || op == "reduce_scatter" || op == "all_to_all" ? others : 1;
}

absl::StatusOr<std::vector<Bytes>> ParseSizes(absl::string_view text) {
  constexpr size_t kMostSizes = 1000;
  std::vector<Bytes> sizes;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::vector<absl::string_view> ends = absl::StrSplit(item, absl::MaxSplits("..", 1));
    ASSIGN_OR_RETURN(const Bytes first, ParseSize(ends.front()));
    ASSIGN_OR_RETURN(const Bytes last, ParseSize(ends.back()));
    if (ends.size() == 2 && (first.count() == 0 || last < first)) {
      return BadInput("--size", "the range ", Excerpt(item),
                      " must start above 0 and rise, as in 8B..8GiB.");
    }
    sizes.push_back(first);
    for (Bytes size = first + first; size > first && size <= last; size += size)
      sizes.push_back(size);
    if (sizes.size() > kMostSizes)
      return BadInput("--size", "there are over ", kMostSizes, " sizes. Give fewer.");
  }
  return sizes;
}

}  // namespace goodputsim::scenarios
