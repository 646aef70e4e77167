#include "scenarios/files/load.h"

#include <utility>

#include "scenarios/files/merger.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<LoadedScenario> LoadScenario(const std::string& source,
                                            const std::vector<Setting>& settings) {
  ASSIGN_OR_RETURN(const ScenarioDocument document, ScenarioDocument::FromFile(source));
  return document.With(settings);
}

absl::StatusOr<schema::Scenario> ParseScenario(absl::string_view text,
                                               const std::vector<Setting>& settings) {
  ASSIGN_OR_RETURN(const ScenarioDocument document, ScenarioDocument::FromText(text));
  ASSIGN_OR_RETURN(LoadedScenario loaded, document.With(settings));
  return std::move(loaded.value);
}

absl::Status ParseSectionInto(absl::string_view text, const std::string& presets,
                              google::protobuf::Message& section) {
  ASSIGN_OR_RETURN(const Node node, ParseYaml(text, "section"));
  Places places;
  RETURN_IF_ERROR(Merger(section, &places).MergeRoot(node, {"section"}, presets));
  return Complete(section, places);
}

}  // namespace goodputsim::scenarios
