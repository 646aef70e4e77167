#include "tools/commands/views.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string LeversView(const schema::Result& result, const Style& style) {
  if (result.levers().empty()) return "";
  TextTable table({"lever", "change", "saves", "", ""}, "llrlr");
  std::string not_tried;
  for (const schema::Lever& lever : result.levers()) {
    if (!lever.not_tried_because().empty()) {
      not_tried +=
          Wrap(absl::StrCat("Not tried: ", lever.name(), ". ", lever.not_tried_because()), 2);
      continue;
    }
    const bool clear = std::fabs(lever.saved_s()) > lever.saved_ci95_s();
    table.Add({lever.name(), lever.change(), FormatSeconds(lever.saved_s()),
               lever.saved_ci95_s() > 0 ? "± " + FormatSeconds(lever.saved_ci95_s()) : "",
               FormatPercent(lever.saved_fraction())},
              clear ? Tone::kPlain : Tone::kDim);
  }
  return absl::StrCat(style.Bold(absl::StrCat("Levers: what one improvement saves of ",
                                              result.has_run() ? "the run" : "a step")),
                      "\n", table.Render(style), not_tried);
}

}  // namespace goodputsim::tools
