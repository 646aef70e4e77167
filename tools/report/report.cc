#include "tools/report/report.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/parts.h"
#include "sim/base/status.h"
#include "tools/report/chart_library.h"
#include "tools/report/page_files.h"
#include "tools/report/pages.h"
#include "tools/report/study_report.h"

namespace goodputsim::tools {
namespace {

// Users' text reaches a page only within its JSON, where "<" is escaped, and from there only as
// text nodes. The replacements are made in one pass, so none is searched for further markers.
std::string Page(absl::string_view kind, const google::protobuf::Message& data) {
  std::string style;
  for (const auto& [path, text] : PageFiles()) {
    if (absl::EndsWith(path, ".css")) absl::StrAppend(&style, text);
  }
  schema::PageParts parts;
  for (schema::Part& part : scenarios::PartsOf(schema::StepResult::Breakdown()))
    *parts.add_step() = std::move(part);
  for (schema::Part& part : scenarios::PartsOf(schema::RunBreakdown()))
    *parts.add_run() = std::move(part);
  return absl::StrReplaceAll(
      PageFiles().at("page/page.html"),
      {{"{{kind}}", kind},
       {"/*{{style}}*/", style},
       {"{{data}}", scenarios::ToJson(data, scenarios::JsonStyle::kOneLine)},
       {"{{parts}}", scenarios::ToJson(parts, scenarios::JsonStyle::kOneLine)},
       {"/*{{chart library}}*/", ChartLibrary().begin()->second},
       {"/*{{script}}*/", PageFiles().at(absl::StrCat("scripts/", kind, ".js"))}});
}

}  // namespace

std::string RunPage(const scenarios::SimulatedStep& step, const scenarios::Simulation& simulation) {
  return Page("run", scenarios::GatherRun(step, simulation));
}

std::string ReplayPage(const scenarios::Simulation& simulation) {
  return Page("replay", scenarios::GatherReplay(simulation));
}

std::string CollectivePage(const schema::CollectiveResult& result) {
  return Page("collective", scenarios::GatherCollective(result));
}

std::string ValidationPage(const schema::Validation& validation) {
  return Page("validate", validation);
}

std::string SweepPage(const schema::SweepResult& result, const scenarios::Options& options) {
  return Page("sweep", scenarios::GatherSweep(result, options));
}

std::string PlanPage(const schema::PlanResult& result) {
  return Page("plan", scenarios::GatherPlan(result));
}

std::string ComparePage(const schema::CompareResult& result) {
  return Page("compare", scenarios::GatherComparison(result));
}

}  // namespace goodputsim::tools
