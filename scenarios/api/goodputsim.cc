#include "scenarios/api/goodputsim.h"

#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/budget/budget.h"
#include "sim/base/status.h"

namespace goodputsim {
namespace {

absl::StatusOr<schema::Result> RunDocument(
    const absl::StatusOr<scenarios::ScenarioDocument>& document, const Settings& settings,
    const RunOptions& options) {
  RETURN_IF_ERROR(document.status());
  std::vector<scenarios::Setting> changes;
  for (const auto& [path, value] : settings) changes.push_back({path, value});
  ASSIGN_OR_RETURN(const scenarios::LoadedScenario loaded, document->With(changes));
  const absl::StatusOr<scenarios::SpentBudget> spent =
      scenarios::SpendBudget(loaded.value, options);
  if (!spent.ok()) return loaded.places.Locate(spent.status());
  absl::StatusOr<schema::Result> result = scenarios::Simulate(spent->scenario, options);
  if (!result.ok()) return loaded.places.Locate(result.status());
  spent->AddTo(*result);
  return result;
}

}  // namespace

absl::StatusOr<schema::Result> RunScenario(const std::string& file_or_example,
                                           const Settings& settings, const RunOptions& options) {
  return RunDocument(scenarios::ScenarioDocument::FromFile(file_or_example), settings, options);
}

absl::StatusOr<schema::Result> RunScenarioText(const std::string& text, const Settings& settings,
                                               const RunOptions& options) {
  return RunDocument(scenarios::ScenarioDocument::FromText(text), settings, options);
}

absl::StatusOr<schema::Result> RunScenario(const schema::Scenario& scenario,
                                           const Settings& settings, const RunOptions& options) {
  // Through text, so that ranges and choices are checked in the one place that knows them.
  return RunScenarioText(scenarios::ToYaml(scenario), settings, options);
}

std::string ResultToJson(const schema::Result& result) { return scenarios::ToJson(result); }

}  // namespace goodputsim
