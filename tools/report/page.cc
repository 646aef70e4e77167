#include "tools/report/page.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/serialize.h"
#include "scenarios/schema/parts.h"
#include "tools/report/chart_library.h"
#include "tools/report/page_files.h"
#include "tools/report/pages.pb.h"

namespace goodputsim::tools {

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
  for (schema::Part& part : scenarios::PartsOf(schema::ServingResult::Breakdown()))
    *parts.add_service() = std::move(part);
  for (schema::Part& part : scenarios::PartsOf(schema::FleetBreakdown()))
    *parts.add_fleet() = std::move(part);
  return absl::StrReplaceAll(
      PageFiles().at("page/page.html"),
      {{"{{kind}}", kind},
       {"/*{{style}}*/", style},
       {"{{data}}", scenarios::ToJson(data, scenarios::JsonStyle::kOneLine)},
       {"{{parts}}", scenarios::ToJson(parts, scenarios::JsonStyle::kOneLine)},
       {"/*{{chart library}}*/", ChartLibrary().begin()->second},
       {"/*{{script}}*/", PageFiles().at(absl::StrCat("scripts/", kind, ".js"))}});
}

}  // namespace goodputsim::tools
