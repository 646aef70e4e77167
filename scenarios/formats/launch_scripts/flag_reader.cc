#include "scenarios/formats/launch_scripts/flag_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {
namespace {

// Above any real count, and low enough that a product with a sequence's length is exact enough.
constexpr int64_t kLargestFlagCount = 1'000'000'000'000'000;

}  // namespace

std::string ShowFlag(const LaunchFlag& flag) {
  std::string name = Excerpt(Unknowns::Shown(flag.name));
  if (flag.values.empty()) return name;
  return absl::StrCat(name, " ", Excerpt(Unknowns::Shown(absl::StrJoin(flag.values, " "))));
}

FlagReader::FlagReader(const Launch& launch, Draft& draft)
    : launch_(launch), draft_(draft), values_read_(launch.flags.size()) {}

const LaunchFlag* FlagReader::Find(Names names, size_t values) {
  const LaunchFlag* chosen = nullptr;
  for (const absl::string_view name : names) {
    const LaunchFlag* last = nullptr;
    for (size_t i = 0; i < launch_.flags.size(); ++i) {
      if (launch_.flags[i].name != name) continue;
      last = &launch_.flags[i];
      values_read_[i] = std::max(values_read_[i].value_or(0), values);
    }
    if (chosen == nullptr) chosen = last;
  }
  return chosen;
}

bool FlagReader::Has(absl::string_view name) { return Find({name}, 0) != nullptr; }

FlagReader::Reading<std::string> FlagReader::Text(Names names) {
  const LaunchFlag* flag = Find(names, 1);
  if (flag == nullptr) return {};
  if (flag->values.empty()) return {flag->name, {}, flag->name + " has no value"};
  const Unknown* unknown = launch_.run.unknowns.In(flag->values[0]);
  if (unknown != nullptr) return {flag->name, {}, flag->name + " needs " + unknown->cause};
  return {flag->name, flag->values[0]};
}

FlagReader::Reading<double> FlagReader::Number(Names names) {
  const Reading<std::string> text = Text(names);
  if (!text.value) return {text.flag, {}, text.problem};
  const absl::StatusOr<double> number = ParseNumber(*text.value);
  if (number.ok()) return {text.flag, *number};
  return {text.flag, {}, absl::StrCat(text.flag, " ", Excerpt(*text.value), " is not a number")};
}

FlagReader::Reading<int64_t> FlagReader::Count(Names names, int64_t least) {
  const Reading<std::string> text = Text(names);
  if (!text.value) return {text.flag, {}, text.problem};
  const absl::StatusOr<int64_t> count = ParseInteger(*text.value);
  if (count.ok() && *count >= least && *count <= kLargestFlagCount) return {text.flag, *count};
  return {
      text.flag,
      {},
      absl::StrCat(text.flag, " ", Excerpt(*text.value), " is not a count of ", least, " or more")};
}

std::string FlagReader::Word(Names names, const std::string& fallback) {
  const Reading<std::string> text = Text(names);
  Report(text);
  return absl::AsciiStrToLower(text.value.value_or(fallback));
}

int64_t FlagReader::CountOr(Names names, int64_t fallback, int64_t least) {
  const Reading<int64_t> count = Count(names, least);
  Report(count);
  return count.value.value_or(fallback);
}

FlagReader::Reading<int64_t> FlagReader::Copy(const std::string& key, Names names) {
  Reading<int64_t> count = Count(names);
  if (count.value) {
    draft_.Set(key, *count.value, count.flag);
  } else if (count.given()) {
    draft_.FillIn(key, count.problem);
  }
  return count;
}

std::optional<int64_t> FlagReader::Require(const std::string& key, Names names) {
  const Reading<int64_t> count = Copy(key, names);
  if (!count.given()) draft_.FillIn(key, absl::StrCat("there is no ", *names.begin()));
  return count.value;
}

void FlagReader::NotModelled(absl::string_view name, absl::string_view why) {
  const LaunchFlag* flag = Find({name}, 0);
  draft_.NotModelled(absl::StrCat(flag != nullptr ? ShowFlag(*flag) : std::string(name),
                                  why.empty() ? "" : ": ", why));
}

}  // namespace goodputsim::scenarios
