// Collects the records that a format's reader finds, then selects, sorts and merges them.
//
// A new format is one reader, declared at the end of this file and recognised in failure_trace.cc.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/formats/failure_traces/trace_map.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// No time in a trace lies further than this from its start.
inline constexpr double kLongestTraceSeconds = 100 * 365 * 86400.0;

struct RawRecord {
  int line = 0;
  int64_t time_us = 0;  // An offset, or since 1970.
  std::optional<int64_t> repair_us = {};
  bool still_open = false;  // The repair had not ended when the trace did.
  absl::string_view target = {};
  absl::string_view cause = {};
  FaultDetails details = {};
  int part = 0;
  Verdict severity = Verdict::kCrash;
  bool only_extends = false;  // It prolongs an outage that it touches, and is noise otherwise.
};

class FailureTraceBuilder {
 public:
  enum class Merging : uint8_t {
    kNone,  // Nor are records of one instant put in order.
    kKeepAll,
    kDuplicates,  // Rows that say the same.
    kTouching,    // A row that starts before the node's last one has ended extends it.
    kWindow,      // Lines of one host within the merge window.
  };

  FailureTraceBuilder(std::string name, const schema::Failures& settings, Warnings& warnings);

  const std::string& name() const { return trace_.summary.name(); }
  const schema::Failures& settings() const { return settings_; }
  Warnings& warnings() { return warnings_; }
  FailureTraceMap& map() { return map_; }
  // "trace.csv:12: MESSAGE"
  absl::Status Error(int line, const auto&... message) const {
    return BadInput("", name(), ":", line, ": ", message...);
  }

  // `unit` is what the file consists of: "line", "row" or "record".
  void SetFormat(const std::string& format, absl::string_view unit, Merging merging);
  // Fails if the trace mixes timestamps with offsets.
  absl::Status UseClock(bool dated, int line);
  // The trace was being recorded at this time.
  void Cover(int64_t time_us);
  void SetPlannedMtbf(std::optional<double> FailureTrace::*which, double seconds) {
    trace_.*which = seconds;
  }
  void SetSearchedInterval(int64_t tier, FailureTrace::SearchedInterval interval) {
    trace_.searched_intervals[tier] = interval;
  }
  // For a trace that lists its nodes as they come and go, from `start_us` on.
  void SetFleet(int64_t nodes, int64_t start_us) {
    trace_.fleet_nodes = nodes;
    known_start_us_ = start_us;
  }

  // Each record of the file goes to exactly one of these.
  void Add(const RawRecord& record);
  // One fault for each host, if the target is a list such as "gpu[01-04],gpu09".
  absl::Status AddForEachHost(RawRecord record);
  void Skip(const std::string& reason);
  void CountMerged();
  void NotUnderstood(int line, absl::string_view text);
  // For what is no record in the sense of TraceSummary, such as a comment.
  void PassOver(absl::string_view reason, int64_t count = 1) { counter_.Skip(reason, count); }

  // Gives the record the verdict's effect. If that is noise, skips it and returns false.
  bool Apply(Verdict verdict, RawRecord& record,
             std::optional<Component> component = Component::kNode);

  absl::StatusOr<FailureTrace> Finish() &&;

 private:
  struct Entry {
    TraceFault fault;
    Verdict severity = Verdict::kCrash;
    bool still_open = false;
    bool only_extends = false;
    bool of_list = false;
    std::optional<int64_t> last_line_us = {};  // Of the lines merged into it.
  };

  // Numbers names in the order in which they first appear. Letter case makes no difference.
  struct Names {
    int32_t Intern(absl::string_view name);
    // Sorts the names, and returns each one's new number by its old one.
    std::vector<int32_t> Sort();

    std::vector<std::string> list;
    absl::flat_hash_map<std::string, int32_t> numbers;
  };

  // Counts what became of an entry. `skipped_because` is null if it is used or merged.
  void Settle(const Entry& entry, const char* skipped_because);
  void CloseOpenRepairs();
  void Sort();
  void Merge();
  void WarnOfRepeats();
  bool Absorb(Entry& earlier, const Entry& later) const;
  absl::Status Select(std::optional<int64_t> from_us, std::optional<int64_t> to_us);
  absl::Status CountFromStart(std::optional<int64_t> from_us, std::optional<int64_t> to_us);
  void Summarise();

  const schema::Failures& settings_;
  Warnings& warnings_;
  FailureTraceMap map_;
  Merging merging_ = Merging::kNone;
  std::optional<bool> dated_;
  std::optional<int64_t> known_start_us_;
  std::optional<int64_t> covered_until_us_;
  std::vector<Entry> entries_;
  Names targets_;
  Names causes_;
  std::map<FaultDetails, int32_t> details_;
  std::map<std::string, int64_t> skipped_;
  int64_t merged_ = 0;
  RecordCounter counter_;
  int64_t room_for_hosts_ = kMaxHostListNames;
  // By line, for rows with a list of hosts: why all were skipped, or null once one is read.
  std::map<int, const char*> host_lists_;
  FailureTrace trace_;
};

absl::Status ReadCsvTrace(absl::string_view text, FailureTraceBuilder& builder);
absl::Status ReadInfiniteHbdTrace(absl::string_view text, FailureTraceBuilder& builder);
absl::Status ReadSacctmgrTrace(absl::string_view text, FailureTraceBuilder& builder);
absl::Status ReadXidTrace(absl::string_view text, FailureTraceBuilder& builder);

// Whether the line is the header of that format.
bool IsCsvTraceHeader(absl::string_view line);
bool IsSacctmgrHeader(absl::string_view line);

}  // namespace goodputsim::scenarios
