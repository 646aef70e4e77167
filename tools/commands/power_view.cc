#include "tools/commands/views.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cost_format.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// One character for each two slices, from the lowest draw to the highest.
std::string Sparkline(const schema::PowerSwing& swing) {
  constexpr const char* kLevels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (int i = 0; i + 1 < swing.trace_w_size(); i += 2) {
    const double watts = (swing.trace_w(i) + swing.trace_w(i + 1)) / 2;
    const double share = (watts - swing.low_w()) / (swing.high_w() - swing.low_w());
    line += kLevels[std::clamp(static_cast<int>(8 * share), 0, 7)];
  }
  return line;
}

}  // namespace

std::string PowerView(const schema::Result& result, const Style& style) {
  using scenarios::FormatPower;
  if (!result.has_power()) return "";
  const schema::PowerResult& power = result.power();
  TextTable table;
  if (!power.curve().empty()) {
    table.Add({"limit", absl::StrCat("kernels run at ", FormatPercent(power.kernel_speed()),
                                     " of their speed, by the curve of ", power.curve())});
  }
  if (power.has_site_limit_w()) {
    table.Add({"site", absl::StrCat(FormatCount(power.accelerators()), " accelerators run, at ",
                                    FormatPower(result.cost().peak_power_w()), " of ",
                                    FormatPower(power.site_limit_w()))});
  }
  if (power.has_swing()) {
    const schema::PowerSwing& swing = power.swing();
    table.Add(
        {"swing", absl::StrCat(FormatPower(swing.low_w()), " to ", FormatPower(swing.high_w()),
                               " within a step, ", FormatPercent(swing.fraction()),
                               " of the highest, in slices of ", FormatSeconds(swing.slice_s()))});
    if (swing.fraction() > 1e-3) table.Add({"", Sparkline(swing)});
  }
  return absl::StrCat(
      style.Bold(absl::StrCat("Power: ", FormatPower(power.accelerator_w()), " an accelerator")),
      "\n", table.Render(style));
}

}  // namespace goodputsim::tools
