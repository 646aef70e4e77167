#include "scenarios/studies/service_limits.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/simulate/serving/service.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

std::string MissedLimits(const schema::Slo& slo, const schema::ServingResult& served) {
  std::vector<std::string> missed;
  const auto check = [&](const char* key, double limit_s, const schema::Percentiles& times) {
    if (limit_s == 0 || times.p99() <= limit_s) return;
    missed.push_back(absl::StrCat("the p99 of ", key, " is ", FormatSeconds(times.p99()),
                                  " against ", FormatSeconds(limit_s)));
  };
  check("ttft", slo.ttft(), served.ttft_s());
  check("tpot", slo.tpot(), served.tpot_s());
  check("latency", slo.latency(), served.latency_s());
  return missed.empty() ? "" : ": " + absl::StrJoin(missed, ", and ");
}

}  // namespace

double NeededAttainment(const schema::Serving& serving) {
  constexpr double kUsualAttainment = 0.99;
  return serving.has_slo() ? serving.slo().attainment() : kUsualAttainment;
}

std::string ShortfallOf(const schema::Result& result) {
  const schema::ServingResult& served = result.serving();
  if (!served.stable()) return "unstable";
  if (served.has_slo_met()) return served.slo_met() ? "" : "misses limits";
  return SteadyAttainment(served) < NeededAttainment(result.scenario().serving()) ? "drops requests"
                                                                                  : "";
}

std::string HowItFallsShort(const schema::Result& result) {
  if (ShortfallOf(result).empty()) return "";
  const schema::ServingResult& served = result.serving();
  const schema::Serving& serving = result.scenario().serving();
  if (!served.stable() || SteadyAttainment(served) < served.slo_attainment()) {
    return absl::StrCat("It is ", served.stable() ? "overloaded" : "unstable", ": it holds ",
                        FormatNumber(served.capacity_requests_per_s()), " requests a second, and ",
                        FormatNumber(served.offered_requests_per_s()), " come.");
  }
  if (served.slo_attainment() >= NeededAttainment(serving)) {
    return absl::StrCat("It is available for ", FormatShare(served.availability().service()),
                        " of the time, and ", FormatShare(serving.slo().availability()),
                        " is asked.");
  }
  std::string text = absl::StrCat(FormatShare(served.slo_attainment()), " of requests ",
                                  serving.has_slo() ? "meet the limits" : "are completed", ", and ",
                                  FormatShare(NeededAttainment(serving)), " must",
                                  MissedLimits(serving.slo(), served), ".");
  for (const schema::ServingResult::Rejection& rejection : served.rejections()) {
    absl::StrAppend(&text, " ", FormatCount(rejection.count()), " were rejected. ",
                    rejection.explanation());
  }
  return text;
}

bool HoldsAtSlowEnd(const schema::Result& result) {
  const schema::ServingResult& served = result.serving();
  const schema::Serving& serving = result.scenario().serving();
  const schema::ServingResult::ErrorBand& band = served.error_band();
  return band.slo_attainment().low() >= NeededAttainment(serving) &&
         (!band.has_capacity_requests_per_s() || serving.has_queue_limit() ||
          served.offered_requests_per_s() < band.capacity_requests_per_s().low());
}

std::string FormatShare(double share) {
  constexpr int kMostDecimals = 6;
  if (share <= 0.98 || share >= 1) return FormatPercent(share);
  const auto decimals = static_cast<int>(std::ceil(-std::log10(1 - share) - 1e-6)) - 1;
  std::string text = absl::StrFormat("%.*f", std::clamp(decimals, 2, kMostDecimals), 100 * share);
  while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  return text + "%";
}

}  // namespace goodputsim::scenarios
