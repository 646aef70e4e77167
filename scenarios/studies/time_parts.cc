#include "scenarios/studies/time_parts.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/parts.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostPartsInSentence = 3;

void AddResult(const schema::Result& result, double times, std::map<std::string, double>& parts) {
  const schema::RunBreakdown& run = result.run().breakdown_s();
  const double steps = result.has_run() ? run.useful() / MeanStep(result).time_s() : 1;
  for (const schema::Part& part : PartsOf(MeanStep(result).breakdown_s()))
    parts[part.name()] += times * steps * part.seconds();
  for (const schema::Part& part : PartsOf(run)) {
    if (part.family() != schema::Part::WORK) parts[part.name()] += times * part.seconds();
  }
}

}  // namespace

std::vector<schema::TimePart> TimeParts(const schema::Result& design,
                                        const schema::Result& baseline) {
  const schema::Summary own = Summarise(design);
  const schema::Summary base = Summarise(baseline);
  const bool scalable = own.work_unit() == base.work_unit() && own.work() > 0;
  std::map<std::string, double> seconds;
  AddResult(design, scalable ? base.work() / own.work() : 1, seconds);
  AddResult(baseline, -1, seconds);
  std::vector<schema::TimePart> parts;
  for (const auto& [name, difference_s] : seconds) {
    if (std::fabs(difference_s) <= 1e-9 * base.time_s()) continue;
    parts.emplace_back().set_name(name);
    parts.back().set_seconds(difference_s);
  }
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return -std::fabs(part.seconds()); });
  return parts;
}

std::string DescribeParts(const std::vector<schema::TimePart>& parts) {
  std::string text;
  for (size_t i = 0; i < std::min(parts.size(), kMostPartsInSentence); ++i) {
    if (std::fabs(parts[i].seconds()) < std::fabs(parts[0].seconds()) / 10) break;
    absl::StrAppend(&text, i > 0 ? ", " : "", parts[i].name(), " ",
                    FormatSignedSeconds(parts[i].seconds()));
  }
  return text;
}

std::string FormatSignedSeconds(double seconds) {
  return (seconds > 0 ? "+" : "") + FormatSeconds(seconds);
}

}  // namespace goodputsim::scenarios
