// Puts the events of a replication into words. A caption depends on what came before, such as
// whether the job was down already, so events are told in order, and each once.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "scenarios/schema/run_result.pb.h"
#include "scenarios/simulate/run/prepared_run.h"
#include "sim/run/run_event.h"

namespace goodputsim::scenarios {

class Narrator {
 public:
  explicit Narrator(const PreparedRun& run) : run_(run) {}

  schema::RunEvent Tell(const sim::RunEvent& event);
  // For an event log, whose rows keep the words and the costs with which they were released.
  std::string LogNote(const sim::RunEvent& event, const schema::RunEvent& told) const;

 private:
  void Remember(const sim::RunEvent& event);

  const sim::FaultKind& KindOf(const sim::RunEvent& event) const {
    return run_.faults.model->kinds[event.fault.kind];
  }
  std::string NodeName(int position) const;
  std::string PartName(const sim::RunEvent& event) const;
  std::string PaceText(const sim::RunEvent& event) const;
  std::string OutageText(const schema::RunEvent& told) const;
  std::string FaultCaption(const sim::RunEvent& event, const schema::RunEvent& told) const;
  std::string InterruptCaption(const sim::RunEvent& event) const;
  std::string RepairCaption(const sim::RunEvent& event, int from) const;
  std::string FinishCaption(const schema::RunEvent& told) const;
  std::string Caption(const sim::RunEvent& event, const schema::RunEvent& told) const;

  const PreparedRun& run_;
  sim::RunEvent resumed_;    // The start, or the end of the latest outage.
  bool in_outage_ = false;   // Since then the job has stopped, or discarded a step.
  bool restarting_ = false;  // It has stopped as a whole.
  RunDuration struck_at_ = RunDuration::Never();
  std::set<int> empty_positions_;
  std::multiset<std::pair<RunDuration, int>> in_repair_;  // Until when, and from which position.
};

}  // namespace goodputsim::scenarios
