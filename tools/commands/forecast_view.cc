#include "tools/commands/views.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// Runs of this length are dated by the day.
constexpr double kLongRunSeconds = 7 * 86400;

template <typename Quantiles, typename Format>
std::string RangeText(const Quantiles& range, Format format) {
  const std::string low = format(range.p05());
  const std::string high = format(range.p95());
  return format(range.p50()) + (low == high ? "" : absl::StrCat(" (", low, " to ", high, ")"));
}

std::string ToTheMinute(const std::string& iso) {
  const std::string day = iso.substr(0, iso.find('T'));
  return absl::StrCat(day, " ", day == iso ? "00:00" : iso.substr(day.size() + 1, 5));
}

}  // namespace

void AddForecast(const schema::Result& result, TextTable& answers) {
  const schema::RunResult& run = result.run();
  const schema::RunForecast& forecast = run.forecast();
  const schema::Range& wall = forecast.wall_time_s();
  const auto whole = [](double steps) { return FormatCount(std::llround(steps)); };
  answers.Add({"Forecast", absl::StrCat(result.scenario().job().has_duration()
                                            ? RangeText(forecast.steps(), whole) + " steps in "
                                            : "",
                                        RangeText(wall, FormatSeconds), ", ",
                                        RangeText(result.cost().forecast().dollars(),
                                                  scenarios::FormatDollars))},
              Tone::kBold);
  if (forecast.has_finish_date()) {
    const auto date = [&](const std::string& iso) {
      return wall.p50() >= kLongRunSeconds ? iso.substr(0, iso.find('T')) : ToTheMinute(iso);
    };
    answers.Add({"Finish", RangeText(forecast.finish_date(), date) + ", UTC"}, Tone::kBold);
  }
  if (forecast.has_deadline_chance()) {
    const schema::Recovery& recovery = result.scenario().recovery();
    answers.Add(
        {"Deadline",
         absl::StrCat(scenarios::FormatChance(forecast.deadline_chance()), " chance of finishing ",
                      recovery.has_deadline_date()
                          ? "by " + ToTheMinute(recovery.deadline_date()) + " UTC"
                          : "within " + FormatSeconds(run.deadline().time_s()))},
        Tone::kBold);
  }
  if (forecast.has_model_error()) {
    answers.Add({"", "9 in 10 real runs lie in the ranges, given the model's error and failures"},
                Tone::kDim);
  } else if (run.replications() > 1) {
    answers.Add({"", "9 in 10 runs lie in the ranges: failures only, as the job's times are given"},
                Tone::kDim);
  }
}

}  // namespace goodputsim::tools
