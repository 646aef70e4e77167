#include <algorithm>
#include <vector>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/serving/resolve.h"

namespace goodputsim::scenarios {

absl::Status RefuseKeys(const google::protobuf::Message& section, const std::string& key,
                        std::initializer_list<absl::string_view> names, absl::string_view message,
                        bool all_but) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  section.GetReflection()->ListFields(section, &fields);
  for (const auto* field : fields) {
    if ((std::ranges::count(names, field->name()) > 0) == all_but) continue;
    return BadInput(key.empty() ? field->name() : key + "." + field->name(), message);
  }
  return absl::OkStatus();
}

bool SetsReplications(const schema::Scenario& scenario) {
  const auto* field = schema::Scenario::descriptor()->FindFieldByName("replications");
  return scenario.has_replications() && absl::StrCat(scenario.replications()) !=
                                            field->options().GetExtension(schema::key).default_();
}

absl::Status CheckSectionsOfService(const schema::Scenario& scenario) {
  constexpr char kTrainingOnly[] = "it applies to training, not to a service. Remove it.";
  if (scenario.has_job()) {
    return BadInput("serving", "a scenario has a job or a service, not both. Remove one.");
  }
  RETURN_IF_ERROR(RefuseKeys(scenario, "", {"checkpoint", "policies", "budget"}, kTrainingOnly));
  RETURN_IF_ERROR(RefuseKeys(scenario.conditions(), "conditions", {"links", "switches", "traffic"},
                             "it is not simulated for a service. Remove it; a source of `failures` "
                             "with the effect slow does slow replicas.",
                             /*all_but=*/true));
  RETURN_IF_ERROR(RefuseKeys(scenario.failures(), "failures",
                             {"assumed_mtbf", "idle_rate", "lemons"}, kTrainingOnly));
  // The loader fills in when_empty.
  if (Is(scenario.recovery().when_empty(), WhenEmpty::kShrink)) {
    return BadInput("recovery.when_empty", "a service always goes on with the replicas that it ",
                    "has. Remove it.");
  }
  RETURN_IF_ERROR(RefuseKeys(
      scenario.recovery(), "recovery",
      {"detection", "hang_timeout", "restart", "load", "warmup", "spare_nodes", "when_empty"},
      kTrainingOnly, /*all_but=*/true));
  const schema::Serving& serving = scenario.serving();
  if (serving.kind_case() == schema::Serving::KIND_NOT_SET) {
    return BadInput("serving", "say what it serves, with `model`, such as llama3-70b, or with ",
                    "`synthetic`.");
  }
  if (!serving.has_synthetic()) return absl::OkStatus();
  return RefuseKeys(serving, "serving",
                    {"kernels", "precision", "kv_precision", "max_batch_tokens", "memory_fraction",
                     "kv_capacity_tokens", "prefix_cache", "prefill", "speculation"},
                    "a synthetic service has no model for it to apply to. Remove it.");
}

}  // namespace goodputsim::scenarios
