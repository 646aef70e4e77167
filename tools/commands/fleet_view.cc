// The answers for a shared cluster, its node-time and its waits. fleet_detail_view.cc has the rest.
#include "tools/commands/fleet_view.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/schema/parts.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/commands/views.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FormatMeanCount;
using schema::FleetResult;

constexpr int kGroupsShown = 10;

std::string FleetTitle(const schema::Result& result) {
  const schema::Scenario& scenario = result.scenario();
  const std::string& kind = scenario.cluster().accelerator().name();
  const std::string& policy = scenario.scheduler().policy();
  return absl::StrCat(scenario.name(), scenario.name().empty() ? "" : ": ",
                      Counted(result.fleet().job_count(), "job", "jobs"), " on ",
                      Counted(result.fleet().nodes(), "node", "nodes"), " of ",
                      scenario.cluster().accelerators_per_node(), " x ",
                      kind.empty() ? "accelerator" : kind, policy.empty() ? "" : ", under ",
                      policy);
}

void AddStabilityAnswer(const FleetResult& fleet, TextTable& answers) {
  if (!fleet.stable()) {
    answers.Add({"UNSTABLE",
                 "more work arrives than the cluster gets through, so the waits below grow with "
                 "the number of jobs"},
                Tone::kBad);
  } else if (fleet.near_saturation()) {
    answers.Add({"CAUTION", "near saturation: small changes in the load decide the waits"},
                Tone::kCaution);
  }
}

void AddWaitAnswer(const FleetResult& fleet, TextTable& answers) {
  if (fleet.wait_chance() == 0) {
    answers.Add({"Wait", "none: every job that started did so at once"}, Tone::kBold);
    return;
  }
  answers.Add(
      {"Wait", absl::StrCat(FormatSeconds(fleet.wait_s().mean()),
                            fleet.wait_ci95_s() > 0 && fleet.stable()
                                ? " ± " + FormatSeconds(fleet.wait_ci95_s())
                                : "",
                            " on average, and 99% within ", FormatSeconds(fleet.wait_s().p99()),
                            "; ", FormatPercent(fleet.wait_chance()), " of jobs wait")},
      Tone::kBold);
  if (!fleet.has_sensitivity() || !fleet.stable()) return;
  answers.Add({"", absl::StrCat("about ", FormatSeconds(fleet.sensitivity().lighter_wait_s()),
                                " if jobs came 5% more slowly, and ",
                                FormatSeconds(fleet.sensitivity().heavier_wait_s()),
                                " if 5% more quickly")},
              fleet.near_saturation() ? Tone::kCaution : Tone::kPlain);
}

void AddRequeueAnswer(const schema::Result& result, TextTable& answers) {
  const FleetResult& fleet = result.fleet();
  if (fleet.requeued_s() > 0) {
    answers.Add({"Requeued", FormatSeconds(fleet.requeued_s()) +
                                 " more on average, after preemptions and failures"});
  }
  if (!fleet.has_meets_target()) return;
  answers.Add(
      {"Target",
       absl::StrCat("a mean of ", FormatSeconds(result.scenario().scheduler().target_wait()),
                    " in the queue is ", fleet.meets_target() ? "met" : "NOT met")},
      fleet.meets_target() ? Tone::kPlain : Tone::kBad);
}

void AddGoodputAnswer(const FleetResult& fleet, TextTable& answers) {
  const FleetResult::Factors& factors = fleet.factors();
  answers.Add(
      {"Goodput",
       absl::StrCat(
           FormatPercent(fleet.goodput()), " = ", FormatPercent(factors.scheduling()),
           " scheduling x ", FormatPercent(factors.runtime()), " runtime",
           factors.has_program() ? " x " + FormatPercent(factors.program()) + " program" : "",
           fleet.goodput_ci95() >= 5e-5
               ? absl::StrFormat(" (± %.2f points)", 100 * fleet.goodput_ci95())
               : "")},
      Tone::kBold);
  if (!factors.has_program()) {
    answers.Add({"", "no job trains a model, so the program's share is taken as 100%"}, Tone::kDim);
  } else if (factors.program_coverage() < 0.9995) {
    answers.Add(
        {"", absl::StrCat("program is the MFU of the jobs with a model, which did ",
                          FormatPercent(factors.program_coverage()), " of the useful work")},
        Tone::kDim);
  }
}

std::string JobFatesText(const FleetResult& fleet) {
  std::string text = absl::StrCat(FormatCount(fleet.finished()), " of ",
                                  FormatCount(fleet.job_count()), " finished");
  if (AnyJobRan(fleet)) absl::StrAppend(&text, " in ", FormatSeconds(fleet.makespan_s()));
  const auto add = [&](double mean, const char* noun) {
    if (mean > 0)
      absl::StrAppend(&text, "; ", FormatMeanCount(mean), " ", noun, mean == 1 ? "" : "s");
  };
  add(fleet.preemptions(), "preemption");
  add(fleet.failures(), "failure");
  return text;
}

std::string FleetAnswers(const schema::Result& result, const Style& style) {
  const FleetResult& fleet = result.fleet();
  TextTable answers;
  AddStabilityAnswer(fleet, answers);
  if (AnyJobRan(fleet)) {
    AddWaitAnswer(fleet, answers);
    AddRequeueAnswer(result, answers);
    answers.Add({"Utilisation",
                 absl::StrCat(FormatPercent(fleet.utilisation()), " of node-time is held by jobs",
                              fleet.has_offered_load() ? "; streams and traces offer " +
                                                             FormatPercent(fleet.offered_load())
                                                       : "")},
                Tone::kBold);
    AddGoodputAnswer(fleet, answers);
  } else {
    answers.Add({"NOT SERVED", "no job ran"}, Tone::kBad);
  }
  answers.Add({"Jobs", JobFatesText(fleet)},
              fleet.finished() < fleet.job_count() ? Tone::kCaution : Tone::kPlain);
  if (const double worst = fleet.contention().worst_slowdown(); worst >= 1.005) {
    answers.Add({"Neighbours", absl::StrFormat("at worst, shared links make a step take %.2f times "
                                               "as long",
                                               worst)});
  }
  if (fleet.replications() > 1) {
    answers.Add({"", absl::StrCat("figures are means over ", FormatCount(fleet.replications()),
                                  " replications")},
                Tone::kDim);
  }
  return answers.Render(style);
}

std::string NodeTimeView(const FleetResult& fleet, const Style& style) {
  if (!AnyJobRan(fleet)) return "";
  const double capacity = static_cast<double>(fleet.nodes()) * fleet.makespan_s();
  TextTable table({"", "node-hours", "", ""}, "lrrl");
  for (const schema::Part& part : scenarios::PartsOf(fleet.breakdown_node_s())) {
    const double share = part.seconds() / capacity;
    if (share < 1e-12) continue;
    table.Add(
        {part.label(), FormatNumber(part.seconds() / 3600), FormatPercent(share), Bar(share)});
  }
  return absl::StrCat(
      style.Bold(absl::StrCat("Node-time: ", Counted(fleet.nodes(), "node", "nodes"), " for ",
                              FormatSeconds(fleet.makespan_s()))),
      "\n", table.Render(style));
}

std::string ErlangNote(const FleetResult& fleet) {
  if (!fleet.has_erlang()) return "";
  const FleetResult::Erlang& erlang = fleet.erlang();
  return Wrap(absl::StrCat("Erlang C, for ", Counted(erlang.servers(), "job", "jobs"),
                           " at a time: a mean wait of ", FormatSeconds(erlang.wait_s()),
                           " (simulated ", FormatSeconds(fleet.wait_s().mean()), "), and ",
                           FormatPercent(erlang.wait_chance()), " of jobs wait (simulated ",
                           FormatPercent(fleet.wait_chance()), ")."),
              2);
}

std::string FleetWaitsView(const FleetResult& fleet, const Style& style) {
  if (!AnyJobRan(fleet)) return "";
  const bool preempts = fleet.preemptions() > 0;
  TextTable table(
      {"", "jobs", "median", "90%", "99%", "mean", "use", "goodput", preempts ? "preempted" : ""},
      "lrrrrrrrr");
  const auto add = [&](const std::string& name, const FleetResult::Class& jobs) {
    if (jobs.share() == 0) return table.Add({name, FormatCount(jobs.job_count())}, Tone::kDim);
    const schema::Percentiles& wait = jobs.wait_s();
    table.Add({name, FormatCount(jobs.job_count()), FormatSeconds(wait.p50()),
               FormatSeconds(wait.p90()), FormatSeconds(wait.p99()), FormatSeconds(wait.mean()),
               FormatPercent(jobs.share()), FormatPercent(jobs.goodput()),
               preempts ? FormatMeanCount(jobs.preemptions()) : ""});
  };
  for (const FleetResult::Class& size : fleet.by_size()) add(size.name(), size);
  if (!fleet.by_group().empty()) table.Add({});
  for (int i = 0; i < std::min(fleet.by_group_size(), kGroupsShown); ++i) {
    const FleetResult::Class& group = fleet.by_group(i);
    add(group.name(), group);
  }
  return absl::StrCat(
      style.Bold(fleet.by_group().empty() ? "Waits by size" : "Waits by size and by group"), "\n",
      table.Render(style),
      fleet.by_group_size() > kGroupsShown ? "  --json lists further groups.\n" : "",
      ErlangNote(fleet));
}

}  // namespace

std::string FleetView(const schema::Result& result, const Style& style) {
  const FleetResult& fleet = result.fleet();
  std::string text = Wrap(FleetTitle(result)) + FleetAnswers(result, style);
  for (const std::string& section :
       {FleetUnservedView(fleet, style), NodeTimeView(fleet, style), FleetWaitsView(fleet, style),
        FleetJobsView(fleet, style), FleetFailuresView(fleet, style),
        result.has_cost() && AnyJobRan(fleet) ? CostView(result, style) : ""}) {
    if (!section.empty()) absl::StrAppend(&text, "\n", section);
  }
  return text;
}

}  // namespace goodputsim::tools
