#include "scenarios/formats/launch_scripts/flag_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace goodputsim::scenarios {

bool FlagTable::Entry::IsUsual(absl::string_view value) const {
  const std::vector<absl::string_view> choices =
      absl::StrSplit(usual.empty() ? "false|no|none|null|0|[]" : usual, '|');
  return std::ranges::any_of(choices, [&](absl::string_view choice) {
    double listed = 0;
    double given = 0;
    return absl::EqualsIgnoreCase(choice, value) ||
           (absl::SimpleAtod(choice, &listed) && absl::SimpleAtod(value, &given) &&
            listed == given);
  });
}

FlagTable::FlagTable(std::span<const FlagGroup> groups) {
  for (const FlagGroup& group : groups) {
    for (const absl::string_view word : absl::StrSplit(group.names, ' ', absl::SkipEmpty())) {
      const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(word, '=');
      entries_[FlagNameOf(parts.first)] = {group.effects, group.instead, parts.second};
    }
  }
}

const FlagTable::Entry* FlagTable::Find(const std::string& name) const {
  auto found = entries_.find(name);
  if (const size_t dot = name.find('.'); found == entries_.end() && dot != std::string::npos) {
    found = entries_.find(name.substr(0, dot) + ".*");
  }
  return found == entries_.end() ? nullptr : &found->second;
}

std::string FlagTable::Complete(const std::string& name) const {
  const auto starts = [&](auto entry) {
    return entry != entries_.end() && absl::StartsWith(entry->first, name);
  };
  const auto first = entries_.lower_bound(name);
  return name.size() > 2 && starts(first) && !starts(std::next(first)) ? first->first : name;
}

const FlagTable& FlagTableOf(TrainingTool tool) {
  if (tool == TrainingTool::kMegatron) return MegatronFlagTable();
  return tool == TrainingTool::kTorchtitan ? TorchtitanKeyTable() : TrainerFlagTable();
}

}  // namespace goodputsim::scenarios
