#include "tools/commands/views.h"

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

std::string ResultTitle(const schema::Result& result) {
  const schema::Scenario& scenario = result.scenario();
  const int64_t accelerators =
      scenario.cluster().nodes() * scenario.cluster().accelerators_per_node();
  const std::string& kind = scenario.cluster().accelerator().name();
  return absl::StrCat(scenario.name(), scenario.name().empty() ? "" : ": ",
                      FormatCount(result.ranks()),
                      result.ranks() < accelerators ? " of " + FormatCount(accelerators) : "",
                      " x ", kind.empty() ? "accelerator" : kind);
}

// Empty unless it is aligned.
std::string PlacementHeadline(const schema::PlacementResult& placement) {
  if (placement.group() == 0) return "";
  const int64_t stranded = placement.stranded_accelerators();
  return absl::StrCat("aligned in groups of ", FormatCount(placement.group()), "; ",
                      stranded == 0 ? "no" : FormatCount(stranded), " accelerators stranded");
}

std::string InputsView(const schema::Result& result) {
  std::string text;
  for (const schema::RecordCounts& input : result.inputs()) {
    text += Wrap(absl::StrCat("Read ", input.file(), ". ", scenarios::DescribeRecords(input)));
  }
  return text;
}

}  // namespace

std::string ResultView(const schema::Result& result, const Style& style) {
  if (result.has_serving() || result.has_fleet()) {
    const std::string inputs = InputsView(result);
    return absl::StrCat(result.has_fleet() ? FleetView(result, style) : ServiceView(result, style),
                        inputs.empty() ? "" : "\n", inputs);
  }
  TextTable answers;
  if (result.run().has_forecast()) AddForecast(result, answers);
  answers.Add({"Step", StepHeadline(result)}, Tone::kBold);
  if (const std::string memory = MemoryHeadline(result); !memory.empty()) {
    answers.Add({"Memory", memory},
                !result.memory().fits() ? Tone::kBad
                : scenarios::Is(result.memory().verdict(), scenarios::MemoryVerdict::kTight)
                    ? Tone::kCaution
                    : Tone::kBold);
  }
  if (result.has_run()) {
    answers.Add({"Run", RunHeadline(result) +
                            (result.run().forecast().has_model_error() ? " (failures only)" : "")},
                Tone::kBold);
  } else {
    answers.Add(
        {"Run", "one step, in which nothing fails; set job.tokens, steps or duration for a run"},
        Tone::kDim);
  }
  if (const std::string placement = PlacementHeadline(result.placement()); !placement.empty())
    answers.Add({"Placement", placement});
  std::string text =
      absl::StrCat(result.has_budget() ? BudgetView(result.budget(), style) + "\n" : "",
                   Wrap(ResultTitle(result)), answers.Render(style));
  for (const std::string& section :
       {PhasesView(result, style), StepView(result, style), SitesView(result, style),
        MemoryView(result, style), NetworkView(result.network(), "Network", style),
        RunView(result, style), PowerView(result, style), CostView(result, style),
        LeversView(result, style), InputsView(result)}) {
    if (!section.empty()) absl::StrAppend(&text, section.front() == '\n' ? "" : "\n", section);
  }
  return text;
}

}  // namespace goodputsim::tools
