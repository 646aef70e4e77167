// The answers for a service, and its latencies. service_detail_view.cc has the rest.
#include "tools/commands/service_view.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/simulate/cost_format.h"
#include "sim/base/format.h"
#include "tools/commands/views.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using schema::ServingResult;

// "99.9%", as the scenario has it.
std::string AskedShare(double share) { return absl::StrFormat("%.10g%%", 100 * share); }

// "107 ms to 176 ms", or nothing if both ends read alike.
template <typename Format>
std::string BandSpan(const ServingResult::Interval& band, Format format) {
  const std::string low = format(band.low());
  const std::string high = format(band.high());
  return low == high ? "" : absl::StrCat(low, " to ", high);
}

template <typename Format>
std::string BandInBrackets(const ServingResult::Interval& band, Format format) {
  const std::string span = BandSpan(band, format);
  return span.empty() ? "" : absl::StrCat(" (", span, ")");
}

std::string ServiceTitle(const schema::Result& result) {
  const schema::Scenario& scenario = result.scenario();
  const schema::Serving& serving = scenario.serving();
  const std::string name = scenario.name().empty() ? "" : scenario.name() + ": ";
  if (serving.has_synthetic()) {
    return absl::StrCat(name, Counted(serving.replicas(), "replica", "replicas"), ", ",
                        serving.synthetic().distribution(), " service times of ",
                        FormatSeconds(serving.synthetic().service_time()));
  }
  const int64_t all = scenario.cluster().nodes() * scenario.cluster().accelerators_per_node();
  const std::string& kind = scenario.cluster().accelerator().name();
  const std::string& engine = serving.engine().name();
  return absl::StrCat(
      name,
      serving.model().name().empty() ? FormatLargeCount(result.model().parameters()) + " parameters"
                                     : serving.model().name(),
      " in ", serving.precision(), engine.empty() ? "" : " with " + engine, " on ",
      FormatCount(result.ranks()), result.ranks() < all ? " of " + FormatCount(all) : "", " x ",
      kind.empty() ? "accelerator" : kind);
}

// "first token 500 ms, per token 50.0 ms"
std::string LimitList(const schema::Slo& slo) {
  std::vector<std::string> limits;
  if (slo.has_ttft()) limits.push_back("first token " + FormatSeconds(slo.ttft()));
  if (slo.has_tpot()) limits.push_back("per token " + FormatSeconds(slo.tpot()));
  if (slo.has_latency()) limits.push_back("total " + FormatSeconds(slo.latency()));
  return absl::StrJoin(limits, ", ");
}

// The verdict on the limits, and whether the model's error could turn it.
void AddLimitsAnswer(const schema::Slo& slo, const ServingResult& serving, TextTable& answers) {
  const ServingResult::Interval& band = serving.error_band().slo_attainment();
  const bool has_availability = serving.has_availability();
  const bool available =
      !has_availability || serving.availability().service() >= slo.availability();
  const bool could_turn = serving.has_error_band() && serving.stable() && available &&
                          band.low() < slo.attainment() && band.high() >= slo.attainment();
  const std::string limits = LimitList(slo);
  const auto attained = [&](double share) { return FormatHighShare(share, slo.attainment()); };
  answers.Add({"Limits", absl::StrCat(serving.slo_met() ? "MET" : "MISSED",
                                      could_turn ? ", but within the model's error" : "",
                                      limits.empty() ? "" : ": ", limits)},
              !serving.slo_met() ? Tone::kBad
              : could_turn       ? Tone::kCaution
                                 : Tone::kGood);
  answers.Add({"", absl::StrCat(attained(serving.slo_attainment()), BandInBrackets(band, attained),
                                " of requests ", limits.empty() ? "complete" : "meet them",
                                serving.stable() ? "" : " while the queue grows", ", and ",
                                AskedShare(slo.attainment()), " must")});
  if (has_availability) {
    answers.Add(
        {"", absl::StrCat("enough replicas are up for ",
                          FormatHighShare(serving.availability().service(), slo.availability()),
                          " of the time, and must be for ", AskedShare(slo.availability()))});
  }
}

std::string CapacityText(const ServingResult& serving) {
  return absl::StrCat(FormatNumber(serving.capacity_requests_per_s()),
                      BandInBrackets(serving.error_band().capacity_requests_per_s(), FormatNumber));
}

std::string LoadText(const schema::Load& load, const ServingResult& serving) {
  if (load.has_concurrency()) return Counted(load.concurrency(), "client", "clients");
  if (!serving.has_offered_requests_per_s()) return "all requests at once";
  const double offered = serving.offered_requests_per_s();
  std::string text = FormatNumber(offered) + " requests/s";
  if (const double swing = load.daily().swing(); swing > 0)
    absl::StrAppend(&text, ", and ", FormatNumber(offered * (1 + swing)), " at the peak");
  if (serving.capacity_requests_per_s() <= 0) return text;
  return absl::StrCat(
      text, ": ",
      FormatPercent(offered * (1 + load.daily().swing()) / serving.capacity_requests_per_s()),
      " of the capacity of ", CapacityText(serving));
}

std::string FatesText(const ServingResult& serving) {
  return absl::StrCat(
      FormatCount(serving.completed()), " of ", FormatCount(serving.requests()), " completed in ",
      FormatSeconds(serving.duration_s()),
      serving.rejected() > 0 ? absl::StrCat(", ", FormatCount(serving.rejected()), " rejected")
                             : "",
      serving.failed() > 0 ? absl::StrCat(", ", FormatCount(serving.failed()), " failed") : "");
}

std::string ThroughputText(const schema::Result& result) {
  const ServingResult& serving = result.serving();
  std::string text = FormatNumber(serving.requests_per_s()) + " requests/s";
  if (result.scenario().serving().has_slo())
    absl::StrAppend(&text, ", ", FormatNumber(serving.goodput_requests_per_s()), " within limits");
  if (!serving.has_dollars_per_million_tokens()) return text;
  return absl::StrCat(FormatLargeCount(serving.output_tokens_per_s()),
                      BandInBrackets(serving.error_band().output_tokens_per_s(), FormatLargeCount),
                      " output tokens/s; ", text);
}

void AddLatencyAnswers(const schema::Result& result, TextTable& answers) {
  const ServingResult& serving = result.serving();
  const auto add = [&](const char* name, const schema::Percentiles& times,
                       const ServingResult::Interval& band) {
    answers.Add(
        {name, absl::StrCat(FormatSeconds(times.mean()), BandInBrackets(band, FormatSeconds),
                            " on average, and 99% within ", FormatSeconds(times.p99()))},
        Tone::kBold);
  };
  if (!result.scenario().serving().has_model()) return add("Latency", serving.latency_s(), {});
  add("First token", serving.ttft_s(), serving.error_band().ttft_s());
  if (serving.tpot_s().mean() > 0)
    add("Per token", serving.tpot_s(), serving.error_band().tpot_s());
}

std::string ServiceAnswers(const schema::Result& result, const Style& style) {
  const schema::Serving& asked = result.scenario().serving();
  const ServingResult& serving = result.serving();
  const bool served = serving.completed() > 0;
  TextTable answers;
  if (!served) answers.Add({"NOT SERVED", "no request completed"}, Tone::kBad);
  if (!serving.stable()) {
    answers.Add({"UNSTABLE", absl::StrCat(FormatNumber(serving.offered_requests_per_s()),
                                          " requests/s come, and the replicas can hold ",
                                          CapacityText(serving))},
                Tone::kBad);
  }
  if (asked.has_slo()) AddLimitsAnswer(asked.slo(), serving, answers);
  if (served) {
    AddLatencyAnswers(result, answers);
    answers.Add({"Throughput", ThroughputText(result)}, Tone::kBold);
  }
  if (serving.has_dollars_per_million_tokens()) {
    answers.Add(
        {"Cost", absl::StrCat(scenarios::FormatDollars(serving.dollars_per_million_tokens()),
                              BandInBrackets(serving.error_band().dollars_per_million_tokens(),
                                             scenarios::FormatDollars),
                              " for a million output tokens")},
        Tone::kBold);
  }
  if (serving.stable()) answers.Add({"Load", LoadText(asked.load(), serving)});
  answers.Add({"Requests", FatesText(serving)},
              serving.completed() < serving.requests() ? Tone::kCaution : Tone::kPlain);
  for (const ServingResult::Rejection& rejection : serving.rejections()) {
    const std::string some =
        serving.rejections_size() > 1 ? FormatCount(rejection.count()) + " rejected. " : "";
    answers.Add({"", some + rejection.explanation()});
  }
  // That a given service time takes all of the time says nothing.
  if ((served || serving.failed() > 0) && serving.bound() != "service")
    answers.Add({"Bound", serving.bound_explanation()});
  if (serving.has_error_band()) {
    answers.Add({"", "9 in 10 real services lie in the ranges, given the model's error"},
                Tone::kDim);
  }
  if (!asked.has_slo()) answers.Add({"", "set serving.slo to judge it by limits"}, Tone::kDim);
  return answers.Render(style);
}

// The closed form's name, and those of its figures that are not times.
std::string ServiceFormNote(const ServingResult& serving) {
  const ServingResult::ClosedForm& form = serving.closed_form();
  std::string text = absl::StrCat("Closed form: ", form.name(), form.exact() ? ", exact." : ".");
  // At a given rate, the throughput follows from the rate.
  if (form.has_output_tokens_per_s() && !serving.has_offered_requests_per_s()) {
    absl::StrAppend(&text, " It gives ", FormatLargeCount(form.output_tokens_per_s()),
                    " output tokens/s.");
  }
  if (form.has_utilisation())
    absl::StrAppend(&text, " It has replicas busy for ", FormatPercent(form.utilisation()), ".");
  if (form.has_rejected_fraction()) {
    absl::StrAppend(
        &text, " It rejects ", FormatPercent(form.rejected_fraction()), ", and the simulation ",
        FormatPercent(static_cast<double>(serving.rejected()) / serving.requests()), ".");
  }
  return Wrap(text, 2);
}

std::string ServiceLatencies(const schema::Result& result, const Style& style) {
  const ServingResult& serving = result.serving();
  if (serving.completed() == 0) return "";
  const ServingResult::ClosedForm& form = serving.closed_form();
  const bool has_form = serving.has_closed_form();
  TextTable table({"", "median", "90%", "99%", "mean", has_form ? "closed form" : ""}, "lrrrrr");
  const auto add = [&](const char* name, const schema::Percentiles& times, double by_form_s) {
    table.Add({name, FormatSeconds(times.p50()), FormatSeconds(times.p90()),
               FormatSeconds(times.p99()), FormatSeconds(times.mean()),
               has_form ? FormatSeconds(by_form_s) : ""});
  };
  if (result.scenario().serving().has_model()) {
    add("first token", serving.ttft_s(), form.ttft_s());
    if (serving.tpot_s().mean() > 0) add("per token", serving.tpot_s(), form.tpot_s());
  }
  add("total", serving.latency_s(), form.latency_s());
  add("of that, in the queue", serving.wait_s(), form.wait_s());
  return absl::StrCat(
      style.Bold(serving.stable() ? "Latency" : "Latency, which grows with the number of requests"),
      "\n", table.Render(style),
      serving.before_queue_s() > 0
          ? absl::StrCat("  A fitted ", FormatSeconds(serving.before_queue_s()),
                         " of the first token is spent before the queue",
                         serving.pools_size() > 1 ? ", mostly to pair the two pools" : "", ".\n")
          : "",
      has_form ? ServiceFormNote(serving) : "");
}

}  // namespace

std::string FormatHighShare(double share, double aim) {
  if (share >= 1) return "100%";
  constexpr int kMostDecimals = 8;
  int decimals = std::clamp(static_cast<int>(-std::log10(1 - share)), 1, kMostDecimals);
  const auto rounded = [&] {
    const double scale = std::pow(10, decimals + 2);
    return std::round(share * scale) / scale;
  };
  while (decimals < kMostDecimals && (share < aim) != (rounded() < aim - 1e-12)) ++decimals;
  return absl::StrFormat("%.10g%%", 100 * rounded());
}

std::string ServiceView(const schema::Result& result, const Style& style) {
  std::string text = Wrap(ServiceTitle(result)) + ServiceAnswers(result, style);
  for (const std::string& section :
       {ServiceLatencies(result, style), ServicePoolsView(result, style),
        ServiceEventsView(result, style), ServiceCostView(result, style)}) {
    if (!section.empty()) absl::StrAppend(&text, "\n", section);
  }
  return text;
}

}  // namespace goodputsim::tools
