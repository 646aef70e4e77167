#include "scenarios/studies/sweep/points.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::Status CheckVaried(const schema::Study& study) {
  if (study.varied().empty()) {
    return BadInput("", "nothing is varied. Give --vary PATH=A,B,C, such as --vary ",
                    "cluster.fabric.oversubscription=1,2,4, or a study file.");
  }
  std::set<std::string> paths;
  const schema::Study::Varied* first_paired = nullptr;
  double points = 1;
  for (const schema::Study::Varied& key : study.varied()) {
    if (key.values().empty())
      return BadInput("", Excerpt(key.path()), " has no values. Give some.");
    if (!paths.insert(NormaliseName(key.path())).second) {
      return BadInput("", Excerpt(key.path()), " is varied twice. Give its values in one list.");
    }
    if (!key.paired() || first_paired == nullptr) points *= key.values_size();
    if (key.paired() && first_paired == nullptr) first_paired = &key;
    if (key.paired() && key.values_size() != first_paired->values_size()) {
      return BadInput("", "paired keys need as many values each, but ",
                      Excerpt(first_paired->path()), " has ", first_paired->values_size(), " and ",
                      Excerpt(key.path()), " has ", key.values_size(), ".");
    }
  }
  if (points <= kMaxSweepPoints) return absl::OkStatus();
  return BadInput("", "the sweep has ", FormatLargeCount(points), " points, and the limit is ",
                  FormatCount(kMaxSweepPoints), ". Vary fewer values, or pair some keys.");
}

}  // namespace

Points::Points(schema::Study study)
    : study_(std::move(study)),
      base_(ScenarioDocument::FromMessage(study_.base())),
      strides_(study_.varied_size()) {
  int64_t paired_stride = 0;
  for (int i = study_.varied_size() - 1; i >= 0; --i) {
    const schema::Study::Varied& key = study_.varied(i);
    if (key.paired() && paired_stride > 0) {
      strides_[i] = paired_stride;
      continue;
    }
    strides_[i] = size_;
    if (key.paired()) paired_stride = size_;
    size_ *= key.values_size();
  }
}

absl::StatusOr<Points> Points::Of(schema::Study study) {
  RETURN_IF_ERROR(CheckVaried(study));
  Points points(std::move(study));
  for (int64_t point = 0; point < points.size(); ++point) {
    if (points.Load(point).ok()) return points;
  }
  // A misspelt key, say: that is bad input, where one bad value is only an impossible point.
  return points.Load(0).status();
}

std::vector<std::string> Points::ValuesAt(int64_t point) const {
  std::vector<std::string> values;
  for (int i = 0; i < study_.varied_size(); ++i) {
    const auto& all = study_.varied(i).values();
    values.push_back(all[static_cast<int>(point / strides_[i] % all.size())]);
  }
  return values;
}

absl::StatusOr<schema::Scenario> Points::Load(int64_t point) const {
  const std::vector<std::string> values = ValuesAt(point);
  std::vector<Setting> settings;
  for (int i = 0; i < study_.varied_size(); ++i) {
    settings.push_back({study_.varied(i).path(), values[i], "--vary", study_.varied(i).folder()});
  }
  // A section comes before the keys within it, which a preset would otherwise wipe out.
  std::ranges::stable_sort(settings, {}, [](const Setting& setting) {
    return std::ranges::count(setting.path, '.') + std::ranges::count(setting.path, '[');
  });
  ASSIGN_OR_RETURN(LoadedScenario loaded, base_.With(settings));
  return std::move(loaded.value);
}

absl::StatusOr<Shard> Shard::Parse(absl::string_view text) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count) &&
      shard.index >= 1 && shard.index <= shard.count) {
    return shard;
  }
  return BadInput("--shard", Excerpt(text), " is not a shard. Write I/N with I from 1 to N, such ",
                  "as 1/4.");
}

}  // namespace goodputsim::scenarios
