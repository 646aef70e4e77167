// A record of failures, whatever format it came in.
//
//   schema::Failures failures;
//   failures.set_trace("events.txt");
//   ASSIGN_OR_RETURN(FailureTrace trace, ReadFailureTrace(failures, warnings));
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/reliability.pb.h"
#include "scenarios/schema/run_result.pb.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// What a row may say beyond when and where. Few rows differ in it, so they share one copy.
struct FaultDetails {
  std::optional<Component> component;  // Unset: whatever the target's name suggests.
  sim::Effect effect = sim::Effect::kCrash;
  std::optional<double> severity;  // The slowdown, or a flapping link's share of time down.
  std::optional<double> delay_s;   // The timeout, the time until found, or the notice.
  std::optional<double> evict_after_s;
  // Of a slow part. Both are set, or neither.
  std::optional<double> episode_s;
  std::optional<double> episode_gap_s;

  friend auto operator<=>(const FaultDetails&, const FaultDetails&) = default;
};

struct TraceFault {
  int64_t time_us = 0;  // When it strikes.
  std::optional<int64_t> repair_us;
  int32_t target = 0;  // These three are indices into the trace's lists.
  int32_t cause = 0;
  int32_t details = 0;
  int32_t part = 0;  // Which accelerator or NIC of the node.
  int32_t line = 0;
};

struct FailureTrace {
  std::vector<TraceFault> faults;    // In order of time, counted from the start of the run.
  std::vector<std::string> targets;  // Nodes, switches, links and racks; "" is the whole job.
  std::vector<std::string> causes;
  std::vector<FaultDetails> details;
  // The clock starts with the first fault, so there is one gap fewer than there are faults.
  bool starts_at_first_fault = false;
  // If its times are dates: the one that has become time 0, in microseconds since 1970.
  std::optional<int64_t> origin_us;
  // An event log states the MTBFs that its run planned for.
  std::optional<double> planned_mtbf_s;
  std::optional<double> planned_memory_mtbf_s;
  std::optional<double> planned_state_mtbf_s;
  // And what `interval: best` found, by tier.
  struct SearchedInterval {
    double interval_s = 0;
    double stall_s = 0;  // Of the checkpoints for which it was searched.
  };
  std::map<int64_t, SearchedInterval> searched_intervals;
  std::optional<int64_t> fleet_nodes;  // If the trace itself shows how many nodes it covers.
  schema::TraceSummary summary;        // All but `nodes`, `mapping` and `chance_outlasted`.

  // "trace.csv:12: MESSAGE"
  absl::Status Error(const TraceFault& fault, absl::string_view message) const;
};

bool HasTrace(const schema::Failures& failures);

// Reads `trace` or `example_trace`, recognises its format, and applies the map and the selection.
absl::StatusOr<FailureTrace> ReadFailureTrace(const schema::Failures& failures, Warnings& warnings);

// The same for decoded text. `name` stands in messages.
absl::StatusOr<FailureTrace> ParseFailureTrace(absl::string_view text, const std::string& name,
                                               const schema::Failures& failures,
                                               Warnings& warnings);

// Whether the file is a log that --events wrote. A pipe is not read, and is taken for none.
bool IsEventLogFile(const std::string& path);

// Which of the keys that select, map or repeat a trace's records are set.
std::vector<std::string> TraceKeysIn(const schema::Failures& failures);

// The node that a target such as "17" stands for.
std::optional<int> NodeIndexOf(absl::string_view target);

}  // namespace goodputsim::scenarios
