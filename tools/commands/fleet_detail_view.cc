// A shared cluster's single jobs, and its failures.
#include "tools/commands/fleet_view.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/commands/service_view.h"
#include "tools/commands/views.h"
#include "tools/report/notable_jobs.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FormatMeanCount;
using schema::FleetResult;

constexpr size_t kJobsShown = 10;
constexpr int kUnservedShown = 10;
constexpr int kFleetCausesShown = 6;

std::string JobRemark(const FleetResult::Job& job) {
  std::vector<std::string> remarks;
  if (job.has_state()) remarks.push_back(absl::StrReplaceAll(job.state(), {{"_", " "}}));
  for (const auto& [mean, noun] : {std::pair(job.preemptions(), " preemption"),
                                   {job.failures(), " failure"},
                                   {job.resizes(), " resize"}}) {
    if (mean > 0)
      remarks.push_back(absl::StrCat(FormatMeanCount(mean), noun, mean == 1 ? "" : "s"));
  }
  return absl::StrJoin(remarks, ", ");
}

std::string ServiceOfJobNote(const FleetResult::Job& job) {
  const schema::ServingResult& served = job.serving();
  if (served.completed() == 0) return Wrap(job.name() + " completes no request.", 2);
  return Wrap(absl::StrCat(
                  job.name(), served.stable() ? "" : " is UNSTABLE. It", " serves ",
                  FormatNumber(served.requests_per_s()), " requests/s, 99% of them within ",
                  FormatSeconds(served.latency_s().p99()),
                  served.has_slo_met()
                      ? absl::StrCat(". Its limits are ", served.slo_met() ? "met" : "MISSED", ": ",
                                     FormatHighShare(served.slo_attainment()), " are within them.")
                      : "."),
              2);
}

std::string SparesNote(const FleetResult::Spares& spares) {
  std::string text =
      absl::StrCat("Spares: ", spares.has_pool() ? FormatCount(spares.pool()) : "unlimited",
                   ", with ", FormatNumber(spares.mean_in_use()),
                   " in use on average. Nodes in repair: ", FormatNumber(spares.mean_nodes_down()),
                   " on average, and ", FormatMeanCount(spares.peak_nodes_down()), " at most.");
  if (spares.has_pool())
    absl::StrAppend(&text, " The pool is large enough for ", FormatPercent(spares.covered()),
                    " of the time.");
  absl::StrAppend(&text, " A pool of ", FormatCount(spares.needed()),
                  " would have covered 99% of the time.");
  if (spares.has_needed_pooled()) {
    absl::StrAppend(&text, " The closed form gives ", FormatCount(spares.needed_pooled()),
                    " for one pool, and ", FormatCount(spares.needed_apart()),
                    " for a pool for each job.");
  }
  return Wrap(text, 2);
}

}  // namespace

std::string FleetJobsView(const FleetResult& fleet, const Style& style) {
  const std::vector<int> places = NotableJobs(fleet, kJobsShown);
  if (places.empty() || !AnyJobRan(fleet)) return "";
  const bool trains =
      std::ranges::any_of(places, [&](int place) { return fleet.jobs(place).has_step_time_s(); });
  const auto fitting = [&](std::vector<std::string> cells) {
    if (!trains) cells.erase(cells.end() - 3, cells.end() - 1);
    return cells;
  };
  TextTable table(fitting({"", "accelerators", "wait", "ends at", "goodput", "step", "alone", ""}),
                  trains ? "lrrrrrrl" : "lrrrrl");
  std::string services;
  for (const int place : places) {
    const FleetResult::Job& job = fleet.jobs(place);
    const auto if_it_ran = [&](const std::string& cell) { return job.finish_s() > 0 ? cell : ""; };
    table.Add(
        fitting({job.name(), FormatCount(job.accelerators()),
                 if_it_ran(FormatSeconds(job.wait_s())), if_it_ran(FormatSeconds(job.finish_s())),
                 if_it_ran(FormatPercent(job.goodput())),
                 job.has_step_time_s() ? FormatSeconds(job.step_time_s()) : "",
                 job.has_step_time_alone_s() ? FormatSeconds(job.step_time_alone_s()) : "",
                 JobRemark(job)}),
        job.has_state() ? Tone::kCaution : Tone::kPlain);
    if (job.has_serving()) services += ServiceOfJobNote(job);
  }
  const std::string among = fleet.jobs_size() < fleet.job_count()
                                ? ", of the first " + FormatCount(fleet.jobs_size())
                                : "";
  return absl::StrCat(style.Bold(std::cmp_equal(places.size(), fleet.job_count())
                                     ? "Jobs"
                                     : "The largest jobs and the longest wait" + among),
                      "\n", table.Render(style), services);
}

std::string FleetUnservedView(const FleetResult& fleet, const Style& style) {
  if (fleet.unserved().empty()) return "";
  TextTable table;
  int64_t left_out = 0;
  for (int i = 0; i < fleet.unserved_size(); ++i) {
    const FleetResult::Unserved& jobs = fleet.unserved(i);
    if (i >= kUnservedShown) {
      left_out += jobs.count();
      continue;
    }
    table.Add({jobs.count() > 1
                   ? absl::StrCat(jobs.name(), " and ", FormatCount(jobs.count() - 1), " more")
                   : jobs.name(),
               jobs.reason()},
              Tone::kCaution);
  }
  return absl::StrCat(style.Bold("Jobs that are not served"), "\n", table.Render(style),
                      left_out > 0 ? absl::StrCat("  --json gives the reasons for ",
                                                  FormatCount(left_out), " more.\n")
                                   : "");
}

std::string FleetFailuresView(const FleetResult& fleet, const Style& style) {
  TextTable causes({"cause", "faults", "jobs stopped", "most by one fault"}, "lrrr");
  for (int i = 0; i < std::min(fleet.causes_size(), kFleetCausesShown); ++i) {
    const FleetResult::Cause& cause = fleet.causes(i);
    causes.Add({cause.name(), FormatMeanCount(cause.faults()),
                FormatMeanCount(cause.jobs_stopped()), FormatCount(cause.most_jobs_stopped())});
  }
  std::string text = causes.empty() ? "" : causes.Render(style);
  if (fleet.causes_size() > kFleetCausesShown) text += "  --json lists further causes.\n";
  if (fleet.spares().peak_nodes_down() > 0 || fleet.spares().pool() > 0)
    text += SparesNote(fleet.spares());
  if (!text.empty()) text = absl::StrCat(style.Bold("Failures"), "\n", text);
  if (!fleet.has_failure_trace()) return text;
  return absl::StrCat(text, text.empty() ? "" : "\n",
                      FailureTraceView(fleet.failure_trace(), style));
}

}  // namespace goodputsim::tools
