// The events of one replication, for the report and the event log.
#include <algorithm>

#include "scenarios/simulate/fleet/describe.h"
#include "scenarios/simulate/fleet/node_runs.h"

namespace goodputsim::scenarios {
namespace {

// In the order of FleetEvent::Kind.
constexpr const char* kFleetEventNames[] = {
    "submit", "start",   "notice",  "resize", "failure", "requeue",  "preempt", "finish",
    "cancel", "timeout", "give_up", "fault",  "vacant",  "repaired", "close",   "open"};

}  // namespace

schema::FleetStory StoryOf(const ResolvedFleet& fleet, const sim::FleetOutcome& outcome,
                           bool complete) {
  using Kind = sim::FleetEvent::Kind;
  const sim::FleetModel& model = fleet.model;
  schema::FleetStory story;
  story.set_complete(complete);
  story.set_accelerators_per_node(model.accelerators_per_node);
  for (const int32_t leaf : fleet.levels.groups_of_nodes().front()) story.add_leaf_of_node(leaf);
  for (int index = 0; index < fleet.hardware.domains().switches(); ++index) {
    const topology::FabricPart part = fleet.hardware.domains().Switch(index);
    if (!part.nodes.empty()) story.add_leaf_switches(part.name);
  }
  *story.mutable_breakdown_node_s() = BreakdownOf(model, outcome.time, 1);
  story.set_makespan_s(outcome.makespan.seconds());
  // The jobs that it tells of keep their order.
  std::vector<int32_t> jobs;
  for (const sim::FleetEvent& event : outcome.events) {
    if (event.kind == Kind::kSubmit) jobs.push_back(event.job);
  }
  std::ranges::sort(jobs);
  for (const int32_t job : jobs) {
    const sim::FleetJob& given = model.jobs[job];
    const SortFigures& figures = fleet.sorts[given.sort];
    schema::FleetStory::Job& line = *story.add_jobs();
    line.set_name(fleet.NameOf(job));
    line.set_group(fleet.groups[given.group]);
    line.set_accelerators(given.accelerators);
    line.set_priority(given.priority);
    line.set_kind(figures.step ? "training" : figures.service ? "serving" : "holder");
  }
  for (const sim::FleetEvent& event : outcome.events) {
    schema::FleetStory::Event& line = *story.add_events();
    line.set_time_s(event.time.seconds());
    line.set_kind(kFleetEventNames[Index(event.kind)]);
    if (event.job >= 0) line.set_job(std::ranges::lower_bound(jobs, event.job) - jobs.begin());
    for (const auto& [first, last] : RunsOf(event.nodes.nodes)) {
      line.add_node_runs(first);
      line.add_node_runs(last);
    }
    line.set_accelerators(event.nodes.accelerators());
    line.set_lost_s(event.lost_s);
    if (event.kind == Kind::kFault || event.kind == Kind::kFailure)
      line.set_cause(fleet.faults.causes[event.cause].name);
    if (event.kind == Kind::kNotice || event.kind == Kind::kPreempt)
      line.set_cause(event.cause < 0 ? "maintenance" : fleet.NameOf(event.cause));
  }
  return story;
}

}  // namespace goodputsim::scenarios
