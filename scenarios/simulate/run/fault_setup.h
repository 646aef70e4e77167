// From the `failures` section to the faults that a run meets.
#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/failure_traces/failure_trace.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/run/run_figures.h"
#include "sim/base/status.h"
#include "sim/run/run_model.h"
#include "topology/cluster/job_hardware.h"

namespace goodputsim::scenarios {

struct FaultCause {
  std::string name;
  sim::Effect effect = sim::Effect::kCrash;
  // It has faults of the component job without a repair time, and with one.
  bool of_job_without_repair = false;
  bool of_job_with_repair = false;
};

struct FaultSetup {
  std::shared_ptr<sim::FailureModel> model;
  std::vector<FaultCause> causes;
  FailureRates rates;
  // Of the faults that come without warning and without memory. Others only add to them, so a
  // closed form on these alone bounds the run from below.
  double memoryless_mtbf_s = INFINITY;
  // Of every effect, with each of a burst, in a run without delays. No more than it will meet.
  double expected_faults = 0;
  // Under schedules: the rate of interruptions in this run over that in the long term, and the
  // rate that the average one meets over the run's.
  double rate_over_long_term = 1;
  double crowding = 1;
  int lemons = 0;
  double lemon_share = 1;            // About this share of their faults in the stream come to pass.
  std::string outside_closed_forms;  // What the forms leave out, if anything.
  std::optional<schema::TraceSummary> trace;
  std::map<int, std::string> host_names;  // By position, where a trace gives them.
};

// Rates that change are averaged over `work_s`. If that is 0, over their schedules.
absl::StatusOr<FaultSetup> SetUpSources(const schema::Scenario& scenario,
                                        topology::JobHardware& hardware, double work_s = 0);

// `work_s` stands in for the span of a trace that has none.
absl::StatusOr<FaultSetup> SetUpTrace(const schema::Scenario& scenario, const FailureTrace& trace,
                                      double work_s, topology::JobHardware& hardware,
                                      Warnings& warnings);

// Counts so many of a trace's used records as skipped after all. None add no line.
void SkipUsedRecords(const char* reason, int64_t records, schema::TraceSummary& summary);

// Numbers the causes and the kinds of fault as they come up, and fills in their defaults.
class FaultKinds {
 public:
  explicit FaultKinds(const schema::Recovery& recovery) : recovery_(recovery) {}

  int Intern(const std::string& cause, int group, const FaultDetails& details);
  void NoteFaultOfJob(int kind, bool has_repair);
  // The same faults, on a lemon.
  int AddLemonKind(int kind);
  const sim::FaultKind& operator[](int kind) const { return kinds_[kind]; }
  // Stops the job, sooner or later.
  bool Interrupts(int kind) const { return !sim::Degrades(kinds_[kind].effect); }
  // From the fault until its recovery can begin, as far as that time is lost.
  double DetectionSeconds(int kind) const;

  FaultSetup Finish(const topology::JobHardware& hardware,
                    std::unique_ptr<sim::FaultModel> faults) &&;

 private:
  int InternCause(const std::string& name, sim::Effect effect);

  const schema::Recovery& recovery_;
  std::vector<sim::FaultKind> kinds_;
  std::vector<FaultCause> causes_;
  std::map<std::tuple<int, int, FaultDetails>, int> kind_numbers_;
  std::map<std::pair<std::string, sim::Effect>, int> cause_numbers_;
};

}  // namespace goodputsim::scenarios
