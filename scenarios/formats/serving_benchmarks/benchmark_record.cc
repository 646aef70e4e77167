#include "scenarios/formats/serving_benchmarks/benchmark_record.h"

#include <cmath>

#include "absl/strings/str_split.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {

const Node* BenchmarkRecord::Find(absl::string_view path) const {
  const Node* node = &fields_;
  for (const absl::string_view key : absl::StrSplit(path, '.')) {
    node = node->Find(key);
    if (node == nullptr || node->is_null()) return nullptr;
  }
  return node->is_scalar() && Trim(node->text).empty() ? nullptr : node;
}

std::string BenchmarkRecord::Text(absl::string_view path) const {
  const Node* node = Find(path);
  if (node != nullptr && node->is_list() && !node->children.empty()) node = node->children.data();
  return node != nullptr && node->is_scalar() ? std::string(Trim(node->text)) : "";
}

double BenchmarkRecord::NumberIn(const Node& value, absl::string_view path) {
  constexpr double kLargestFigure = 1e15;
  const absl::StatusOr<double> number = ParseNumber(value.text);
  if (number.ok() && *number >= 0 && *number <= kLargestFigure) return *number;
  Refuse(&value, absl::StrCat(path, ": ", value.is_scalar() ? Excerpt(value.text) : "this",
                              " is not a number from 0 to 1e15. Give it as the tool wrote it."));
  return 0;
}

std::optional<double> BenchmarkRecord::Number(absl::string_view path) {
  const Node* value = Find(path);
  return value == nullptr ? std::nullopt : std::optional(NumberIn(*value, path));
}

int64_t BenchmarkRecord::Count(absl::string_view path) {
  const double count = Number(path).value_or(0);
  if (count == std::floor(count) && count <= sim::kMostRequests) return std::llround(count);
  Refuse(Find(path),
         absl::StrCat(path, ": give a whole number, up to ", FormatCount(sim::kMostRequests), "."));
  return 0;
}

double BenchmarkRecord::Required(absl::string_view path) {
  if (Find(path) == nullptr) {
    Refuse(nullptr, absl::StrCat("this run has no ", path, ". Give the whole result of a ",
                                 "benchmark that generates text."));
  }
  return Number(path).value_or(0);
}

void BenchmarkRecord::Refuse(const Node* at, absl::string_view message) {
  status_.Update(BadInput("", PlaceOf(at != nullptr ? *at : fields_), ": ", message));
}

std::string BenchmarkRecord::PlaceOf(const Node& node) const {
  return absl::StrCat(file_, ":", lines_before_ + node.line);
}

absl::Status CheckBenchmarkCount(size_t count, const std::string& name) {
  if (std::cmp_less_equal(count, kMaxBenchmarksInFile)) return absl::OkStatus();
  return BadInput("", name, ": it has more than the limit of ", FormatCount(kMaxBenchmarksInFile),
                  " runs. Keep those of one service.");
}

}  // namespace goodputsim::scenarios
