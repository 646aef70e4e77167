#include "scenarios/studies/levers.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "scenarios/files/load.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/studies/improvements.h"
#include "scenarios/studies/paired.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<Sampled> SimulateImproved(const schema::Scenario& scenario,
                                         const Improvement& improvement,
                                         const SimulatedStep& usual_step, const Options& options) {
  ASSIGN_OR_RETURN(LoadedScenario loaded,
                   ScenarioDocument::FromMessage(scenario).With(improvement.settings));
  loaded.value.clear_policies();
  ASSIGN_OR_RETURN(const Resolved resolved, Resolve(std::move(loaded.value)));
  std::optional<SimulatedStep> own_step;
  if (improvement.changes_step) {
    ASSIGN_OR_RETURN(own_step, SimulateOneStep(resolved, options));
  }
  const SimulatedStep& step = own_step ? *own_step : usual_step;
  ASSIGN_OR_RETURN(const Simulation simulation, SimulateFromStep(resolved, step, options));
  return SamplesOf(simulation, step);
}

schema::Lever TryLever(const LeverKind& kind, const Resolved& resolved, const SimulatedStep& step,
                       const Sampled& baseline, const Options& options) {
  const schema::Scenario& scenario = resolved.scenario;
  schema::Lever lever;
  lever.set_name(kind.name);
  Improvement improvement = kind.needs_run && !HasRun(scenario)
                                ? Improvement{"The job is a single step."}
                                : kind.improve(resolved, step);
  if (improvement.settings.empty()) {
    lever.set_not_tried_because(improvement.change);
    return lever;
  }
  // The nodes stay, whatever the improvement draws.
  if (scenario.cluster().has_site_power_limit()) {
    improvement.settings.push_back({"cluster.site_power_limit", "null", "--levers"});
    improvement.Set("cluster.nodes", static_cast<double>(scenario.cluster().nodes()),
                    schema::PLAIN);
    if (improvement.changes_step) improvement.change += ", whatever the site's limit";
  }
  absl::StatusOr<Sampled> improved = SimulateImproved(scenario, improvement, step, options);
  if (!improved.ok()) {
    lever.set_not_tried_because(std::string(Places().Locate(improved.status()).message()));
    return lever;
  }
  lever.set_change(improvement.change);
  for (const Setting& setting : improvement.settings) {
    lever.add_settings(setting.path + "=" + setting.value);
  }
  const schema::CompareResult::Difference longer =
      PairedDifference(*FindMetric("time"), ForSameWork(*std::move(improved), baseline), baseline);
  lever.set_saved_s(0 - longer.mean());
  lever.set_saved_ci95_s(longer.ci95());
  lever.set_saved_fraction(0 - longer.relative());
  return lever;
}

}  // namespace

std::vector<schema::Lever> RankLevers(const Resolved& resolved, const SimulatedStep& step,
                                      const Simulation& simulation, const Options& options) {
  const Sampled baseline = SamplesOf(simulation, step);
  OuterProgress progress(options, "Trying levers");
  Options quiet = progress.ForTask();
  quiet.traces_power = false;
  std::vector<schema::Lever> levers(LeverKinds().size());
  ParallelFor(levers.size(), options.threads, [&](size_t i) {
    levers[i] = TryLever(LeverKinds()[i], resolved, step, baseline, quiet);
    progress.FinishOneOf(levers.size());
  });
  std::erase_if(levers, [](const schema::Lever& lever) {
    return lever.settings().empty() && lever.not_tried_because().empty();
  });
  std::ranges::stable_sort(levers, {}, [](const schema::Lever& lever) {
    return std::pair(!lever.not_tried_because().empty(), -lever.saved_s());
  });
  return levers;
}

}  // namespace goodputsim::scenarios
