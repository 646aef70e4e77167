#include "tools/commands/plan_flags.h"

#include <string>

#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/studies/plan/layout_space.h"
#include "scenarios/studies/service_plan/space.h"
#include "sim/base/status.h"

namespace goodputsim::tools {

Flag PinFlag() {
  return {.name = "pin",
          .value = "PATH",
          .help = "Hold this key or section fixed, such as job.schedule or tensor=8.",
          .many = true};
}

Flag MaxSimulationsFlag() {
  return {.name = "max-simulations",
          .value = "N",
          .help =
              "Stop the search after so many layouts. Default: 300, and up to 3,000 on a small "
              "cluster."};
}

absl::StatusOr<PlanFlags> ReadPlanFlags(const Invocation& call, const schema::Scenario& scenario) {
  const auto full_path =
      scenario.has_serving() ? scenarios::FullServicePath : scenarios::Pins::FullPath;
  PlanFlags flags;
  for (const std::string& text : call.Values("pin")) {
    const size_t equals = text.find('=');
    for (const absl::string_view path :
         absl::StrSplit(absl::string_view(text).substr(0, equals), ',')) {
      flags.request.pins.push_back(full_path(std::string(scenarios::Trim(path))));
    }
    if (equals == std::string::npos) continue;
    flags.settings.push_back({flags.request.pins.back(), text.substr(equals + 1), "--pin"});
  }
  ASSIGN_OR_RETURN(flags.request.most_simulations, call.Integer("max-simulations", 1, 1'000'000));
  return flags;
}

}  // namespace goodputsim::tools
