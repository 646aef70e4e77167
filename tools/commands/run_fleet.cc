#include "tools/commands/run_fleet.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/fleet/fleet.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/commands/fleet_view.h"
#include "tools/commands/views.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

absl::Status RefuseFlagsOfOneJob(const Invocation& call) {
  if (call.Has("levers")) {
    return BadInput("--levers", "it applies to one training job. To see what helps a shared ",
                    "cluster, use compare or sweep, with --vary scheduler.policy=fifo,easy.");
  }
  if (call.Has("policy")) {
    return BadInput("--policy", "it applies to one training job. For a shared cluster, use ",
                    "compare or sweep, with --set failures.trace=FILE and --vary ",
                    "checkpoint.interval=1h,2h or --vary scheduler.policy=fifo,easy.");
  }
  for (const char* flag : {"trace", "trace-ranks", "chakra-out"}) {
    if (!call.Has(flag)) continue;
    return BadInput(absl::StrCat("--", flag), "it shows the step of one job. Run that job by ",
                    "itself, or use --report or --events to see the shared cluster.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunFleet(Invocation& call, const schema::Scenario& scenario) {
  RETURN_IF_ERROR(RefuseFlagsOfOneJob(call));
  const bool tells = call.Has("watch") || call.Has("events");
  // The one row of --csv has no place for jobs.
  const scenarios::FleetExtras extras = {.story = tells || call.Has("report"),
                                         .lists_jobs = !call.Has("csv") || call.Has("report")};
  ASSIGN_OR_RETURN(schema::Result result,
                   scenarios::SimulateFleet(scenario, call.options(), extras));
  call.WarnAll(result.warnings());
  const schema::FleetStory& story = result.fleet().story();
  if (tells && !story.complete() && !story.events().empty()) {
    call.Warn(absl::StrCat(
        "Only the first ", FormatCount(story.events_size()), " events are told, until ",
        FormatSeconds(story.events().rbegin()->time_s()), " of ", FormatSeconds(story.makespan_s()),
        ". The result covers the whole run."));
  }
  if (call.Has("watch")) {
    WatchFleet(story, call.style().colour, call.style(), call.out());
    call.out() << "\n";
  }
  const std::string events = call.Has("events") ? FleetEventsCsv(story) : "";
  const std::string page = call.Has("report") ? FleetPage(result) : "";
  result.mutable_fleet()->clear_story();
  if (!call.PrintData(result)) call.out() << ResultView(result, call.style());
  if (call.Has("events")) RETURN_IF_ERROR(call.WriteOutput("events", events));
  return call.Has("report") ? call.WriteOutput("report", page) : absl::OkStatus();
}

}  // namespace goodputsim::tools
