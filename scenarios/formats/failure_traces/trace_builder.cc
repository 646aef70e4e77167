#include "scenarios/formats/failure_traces/trace_builder.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/host_patterns.h"
#include "scenarios/formats/failure_traces/trace_bound.h"
#include "scenarios/formats/slurm/host_list.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// The target in Slurm's spelling if it is a list of hosts, and otherwise "". "gpu1 gpu2" is one,
// but "node 12" is not.
absl::StatusOr<std::string> AsHostList(absl::string_view target) {
  if (target.find_first_of("[,; \n") == absl::string_view::npos) return std::string();
  const std::vector<absl::string_view> words =
      absl::StrSplit(target, absl::ByAnyChar(",; \n"), absl::SkipEmpty());
  const bool numbered = std::ranges::all_of(words, [](absl::string_view word) {
    return word.find_first_of("0123456789") != absl::string_view::npos;
  });
  const std::vector<absl::string_view> items =
      absl::StrSplit(target, absl::ByAnyChar(",;\n"), absl::SkipWhitespace());
  if (numbered || words.size() == items.size()) return absl::StrJoin(words, ",");
  if (items.size() == 1 && !absl::StrContains(target, '[')) return std::string();
  return BadInput("", Excerpt(target), " is neither one host nor a list. Write one such as ",
                  "gpu[01-04],gpu09, with no spaces in the names.");
}

}  // namespace

int32_t FailureTraceBuilder::Names::Intern(absl::string_view name) {
  const auto [entry, added] =
      numbers.try_emplace(absl::AsciiStrToLower(name), static_cast<int32_t>(list.size()));
  if (added) list.emplace_back(name);
  // The spelling that is kept must not depend on the order of the rows.
  if (name < list[entry->second]) list[entry->second] = std::string(name);
  return entry->second;
}

std::vector<int32_t> FailureTraceBuilder::Names::Sort() {
  std::sort(list.begin(), list.end(), NaturallyBefore);
  std::vector<int32_t> renumbered(list.size());
  for (int32_t number = 0; number < std::ssize(list); ++number) {
    renumbered[std::exchange(numbers[absl::AsciiStrToLower(list[number])], number)] = number;
  }
  return renumbered;
}

FailureTraceBuilder::FailureTraceBuilder(std::string name, const schema::Failures& settings,
                                         Warnings& warnings)
    : settings_(settings), warnings_(warnings), map_(settings), counter_(name, "record") {
  trace_.summary.set_name(std::move(name));
}

void FailureTraceBuilder::SetFormat(const std::string& format, absl::string_view unit,
                                    Merging merging) {
  counter_ = RecordCounter(name(), unit);
  trace_.summary.set_format(format);
  merging_ = merging;
}

absl::Status FailureTraceBuilder::UseClock(bool dated, int line) {
  if (!dated_) dated_ = dated;
  if (dated_ == dated) return absl::OkStatus();
  return Error(line, dated ? "this time is a date, but earlier ones are offsets. Use one kind."
                           : "this time is an offset, but earlier ones are dates. Use one kind.");
}

void FailureTraceBuilder::Cover(int64_t time_us) {
  covered_until_us_ = std::max(covered_until_us_.value_or(time_us), time_us);
}

void FailureTraceBuilder::Add(const RawRecord& record) {
  Cover(record.time_us);
  const auto details = details_.try_emplace(record.details, static_cast<int32_t>(details_.size()));
  if (details.second) trace_.details.push_back(record.details);
  // Host names do not differ by letter case.
  const bool is_host = IsInNode(record.details.component.value_or(Component::kNode));
  const TraceFault fault = {
      .time_us = record.time_us,
      .repair_us = record.repair_us,
      .target = is_host ? targets_.Intern(absl::AsciiStrToLower(record.target))
                        : targets_.Intern(record.target),
      .cause = causes_.Intern(record.cause.empty() ? WordFor(record.details.effect) : record.cause),
      .details = details.first->second,
      .part = record.part,
      .line = record.line};
  entries_.push_back({fault, record.severity, record.still_open, record.only_extends});
}

absl::Status FailureTraceBuilder::AddForEachHost(RawRecord record) {
  const absl::StatusOr<std::string> list = AsHostList(record.target);
  if (!list.ok()) return Error(record.line, list.status().message());
  if (list->empty()) {
    Add(record);
    return absl::OkStatus();
  }
  const absl::StatusOr<std::vector<std::string>> hosts = ExpandHostList(*list, room_for_hosts_);
  if (!hosts.ok()) return Error(record.line, hosts.status().message());
  for (const std::string& host : *hosts) {
    record.target = host;
    Add(record);
    entries_.back().of_list = true;
  }
  return absl::OkStatus();
}

void FailureTraceBuilder::Skip(const std::string& reason) {
  ++skipped_[reason];
  counter_.Skip(reason);
}

void FailureTraceBuilder::CountMerged() {
  ++merged_;
  counter_.Read();
}

void FailureTraceBuilder::NotUnderstood(int line, absl::string_view text) {
  ++skipped_["not understood"];
  counter_.NotUnderstood(line, text);
}

void FailureTraceBuilder::Settle(const Entry& entry, const char* skipped_because) {
  if (!entry.of_list) return skipped_because == nullptr ? counter_.Read() : Skip(skipped_because);
  const char*& outcome = host_lists_.try_emplace(entry.fault.line, skipped_because).first->second;
  if (skipped_because == nullptr) {
    outcome = nullptr;
  } else {
    ++skipped_[skipped_because];
  }
}

bool FailureTraceBuilder::Apply(Verdict verdict, RawRecord& record,
                                std::optional<Component> component) {
  if (verdict == Verdict::kNoise) {
    Skip("noise");
    return false;
  }
  record.severity = verdict;
  record.details = {};
  record.details.component = component;
  record.details.effect = EffectOf(verdict);
  if (verdict == Verdict::kRestart) {
    record.repair_us = 0;
    record.still_open = false;
  }
  return true;
}

absl::StatusOr<FailureTrace> FailureTraceBuilder::Finish() && {
  ASSIGN_OR_RETURN(const TraceBounds bounds,
                   ParseTraceBounds("failures", settings_.from(), settings_.to(), dated_));
  CloseOpenRepairs();
  Sort();
  Merge();
  if (merging_ == Merging::kWindow && !settings_.has_merge_window()) WarnOfRepeats();
  RETURN_IF_ERROR(Select(bounds.from_us, bounds.to_us));
  RETURN_IF_ERROR(CountFromStart(bounds.from_us, bounds.to_us));
  Summarise();
  return std::move(trace_);
}

// All that is known of an open repair is that it outlasted the trace. Repair times are taken to be
// memoryless: if those that ended took 2 days on average, an open one goes on for 2 days more.
void FailureTraceBuilder::CloseOpenRepairs() {
  double sum_us = 0;
  double ended = 0;
  for (const Entry& entry : entries_) {
    if (entry.only_extends) continue;
    sum_us += static_cast<double>(entry.fault.repair_us.value_or(0));
    ended += entry.fault.repair_us ? 1 : 0;
  }
  const double rest_us =
      settings_.has_repair() ? settings_.repair() * 1e6 : sum_us / std::max(1.0, ended);
  int64_t open = 0;
  for (Entry& entry : entries_) {
    if (!entry.still_open) continue;
    entry.fault.repair_us =
        covered_until_us_.value_or(0) - entry.fault.time_us + std::llround(rest_us);
    open += entry.only_extends ? 0 : 1;
  }
  if (open == 0) return;
  warnings_.push_back(absl::StrCat(FormatCount(open), open == 1 ? " repair has" : " repairs have",
                                   " not ended when the trace does, and ", open == 1 ? "is" : "are",
                                   " taken to go on for ", FormatSeconds(rest_us / 1e6), " more."));
}

// The order of the file's rows must not matter, except in an event log, where it is the run's.
void FailureTraceBuilder::Sort() {
  const std::vector<int32_t> targets = targets_.Sort();
  const std::vector<int32_t> causes = causes_.Sort();
  for (Entry& entry : entries_) {
    entry.fault.target = targets[entry.fault.target];
    entry.fault.cause = causes[entry.fault.cause];
  }
  if (merging_ == Merging::kNone) return;
  std::stable_sort(entries_.begin(), entries_.end(), [&](const Entry& one, const Entry& other) {
    const TraceFault& a = one.fault;
    const TraceFault& b = other.fault;
    if (a.time_us != b.time_us) return a.time_us < b.time_us;
    // Of a node's faults at one instant, the first decides the repair: let it be the longest.
    return std::tie(a.target, b.repair_us, a.cause, trace_.details[a.details], a.part) <
           std::tie(b.target, a.repair_us, b.cause, trace_.details[b.details], b.part);
  });
}

void FailureTraceBuilder::Merge() {
  if (merging_ <= Merging::kKeepAll) return;
  absl::flat_hash_map<int32_t, size_t> latest;
  size_t kept = 0;
  for (const Entry& entry : entries_) {
    const auto last = latest.find(entry.fault.target);
    if (last != latest.end() && Absorb(entries_[last->second], entry)) {
      ++merged_;
      Settle(entry, nullptr);
    } else if (entry.only_extends) {
      Settle(entry, "noise");
    } else {
      latest[entry.fault.target] = kept;
      entries_[kept++] = entry;
    }
  }
  entries_.resize(kept);
}

// A broken GPU may log its Xid again every few minutes, until someone resets it.
void FailureTraceBuilder::WarnOfRepeats() {
  constexpr int64_t kSoonUs = int64_t{30} * 60'000'000;
  absl::flat_hash_map<int32_t, int64_t> crashed_us;
  int64_t repeats = 0;
  for (const Entry& entry : entries_) {
    if (entry.severity != Verdict::kCrash) continue;
    const auto last = crashed_us.find(entry.fault.target);
    if (last != crashed_us.end() && entry.fault.time_us - last->second <= kSoonUs) ++repeats;
    crashed_us[entry.fault.target] = entry.last_line_us.value_or(entry.fault.time_us);
  }
  if (repeats == 0) return;
  warnings_.push_back(absl::StrCat(
      FormatCount(repeats), repeats == 1 ? " crash comes" : " crashes come",
      " within 30 min of the same node's last. If a GPU only repeats its message, give "
      "--merge-window 30min (failures.merge_window)."));
}

bool FailureTraceBuilder::Absorb(Entry& earlier, const Entry& later) const {
  TraceFault& a = earlier.fault;
  const TraceFault& b = later.fault;
  if (merging_ == Merging::kDuplicates) {
    return std::tie(a.time_us, a.repair_us, a.cause, a.details, a.part) ==
           std::tie(b.time_us, b.repair_us, b.cause, b.details, b.part);
  }
  const int64_t gap_us = b.time_us - a.time_us;
  if (merging_ == Merging::kTouching) {
    if (gap_us > a.repair_us.value_or(0)) return false;
    if (b.repair_us) a.repair_us = std::max(a.repair_us.value_or(0), gap_us + *b.repair_us);
    return true;
  }
  constexpr double kDefaultWindowSeconds = 60;
  const double window_s =
      settings_.has_merge_window() ? settings_.merge_window() : kDefaultWindowSeconds;
  if (static_cast<double>(b.time_us - earlier.last_line_us.value_or(a.time_us)) > window_s * 1e6) {
    return false;
  }
  earlier.last_line_us = b.time_us;
  // The node stays only if all its lines let it.
  if (!b.repair_us) a.repair_us.reset();
  if (later.severity > earlier.severity) {
    std::tie(earlier.severity, a.cause, a.details) = std::tie(later.severity, b.cause, b.details);
  }
  return true;
}

absl::Status FailureTraceBuilder::Select(std::optional<int64_t> from_us,
                                         std::optional<int64_t> to_us) {
  std::vector<bool> chosen(targets_.list.size(), true);
  if (settings_.has_hosts()) {
    const absl::StatusOr<HostPatterns> hosts = HostPatterns::Parse(settings_.hosts());
    if (!hosts.ok()) return BadInput("failures.hosts", hosts.status().message());
    for (size_t target = 0; target < chosen.size(); ++target) {
      chosen[target] = targets_.list[target].empty() || hosts->Match(targets_.list[target]);
    }
    if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), true) == chosen.end()) {
      return BadInput("failures.hosts", "no host of ", name(), " matches. It has names such as ",
                      Excerpt(targets_.list.front()), ".");
    }
  }
  for (const Entry& entry : entries_) {
    if (!chosen[entry.fault.target]) {
      Settle(entry, "on other hosts");
    } else if (from_us && entry.fault.time_us < *from_us) {
      Settle(entry, "before the selected time");
    } else if (to_us && entry.fault.time_us >= *to_us) {
      Settle(entry, "after the selected time");
    } else {
      Settle(entry, nullptr);
      trace_.faults.push_back(entry.fault);
    }
  }
  return absl::OkStatus();
}

absl::Status FailureTraceBuilder::CountFromStart(std::optional<int64_t> from_us,
                                                 std::optional<int64_t> to_us) {
  if (!from_us && dated_ == true) from_us = known_start_us_;
  if (trace_.faults.empty() && !from_us && dated_ == true) return absl::OkStatus();
  trace_.starts_at_first_fault = !from_us && dated_ == true;
  const int64_t start_us =
      trace_.starts_at_first_fault ? trace_.faults.front().time_us : from_us.value_or(0);
  const int64_t end_us = to_us.value_or(std::max(start_us, covered_until_us_.value_or(start_us)));
  const double span_s = static_cast<double>(end_us - start_us) / 1e6;
  if (span_s > kLongestTraceSeconds) {
    return BadInput("", name(), ": its times span more than 100 years. Look for a wrong date.");
  }
  trace_.summary.set_span_s(span_s);
  if (dated_ == true) trace_.origin_us = start_us;
  for (TraceFault& fault : trace_.faults) {
    fault.time_us -= start_us;
    if (!fault.repair_us && settings_.has_repair()) {
      fault.repair_us = std::llround(settings_.repair() * 1e6);
    }
  }
  return absl::OkStatus();
}

void FailureTraceBuilder::Summarise() {
  trace_.targets = std::move(targets_.list);
  trace_.causes = std::move(causes_.list);
  schema::TraceSummary& summary = trace_.summary;
  for (const auto& [reason, records] : skipped_) {
    schema::TraceSummary::Skipped& line = *summary.add_skipped_because();
    line.set_reason(reason);
    line.set_records(records);
    summary.set_skipped(summary.skipped() + records);
  }
  summary.set_used(std::ssize(trace_.faults));
  summary.set_merged(merged_);
  summary.set_records(summary.used() + summary.merged() + summary.skipped());
  for (const auto& [line, reason] : host_lists_) {
    reason == nullptr ? counter_.Read() : counter_.Skip(reason);
  }
  *summary.mutable_counts() = counter_.counts();
  if (const int64_t unclear = summary.counts().not_understood(); unclear > 0) {
    warnings_.push_back(absl::StrCat(
        FormatCount(unclear), " ", summary.counts().unit(), unclear == 1 ? " is" : "s are",
        " not understood and left out (", summary.counts().first_not_understood(), ")."));
  }
  map_.Describe(summary);
  for (const schema::TraceSummary::Rule& rule : summary.map()) {
    if (rule.built_in() || rule.records() > 0) continue;
    warnings_.push_back(absl::StrCat("The map's rule for ", rule.match(), " matches no record."));
  }
}

}  // namespace goodputsim::scenarios
