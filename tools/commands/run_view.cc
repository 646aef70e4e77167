#include "tools/commands/views.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/parts.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FormatMeanCount;
using schema::RunResult;

constexpr int kCausesShown = 6;

std::string IntervalText(bool has_interval, double interval_s) {
  return has_interval ? FormatSeconds(interval_s) : "never";
}

bool CanFail(const RunResult& run) {
  return run.has_system_mtbf_s() || !run.causes().empty() || run.has_trace();
}

std::string TimeView(const RunResult& run, const Style& style) {
  TextTable table({}, "lrrl");
  for (const schema::Part& part : scenarios::PartsOf(run.breakdown_s())) {
    const double share = part.seconds() / run.wall_time_s().mean();
    if (part.seconds() > 0)
      table.Add({part.label(), FormatSeconds(part.seconds()), FormatPercent(share), Bar(share)});
  }
  return table.Render(style);
}

std::string ClosedFormsView(const RunResult& run, const Style& style) {
  TextTable table({"", "goodput here", "its own interval", ""}, "lrrl");
  table.Add({"simulated", absl::StrFormat("%.2f%%", 100 * run.goodput().mean()),
             IntervalText(run.has_checkpoint_interval_s(), run.checkpoint_interval_s()),
             run.replications() > 1
                 ? absl::StrFormat("± %.2f points, at 95%% confidence", 100 * run.goodput().ci95())
                 : ""});
  // The forms are for the mean time, which the mean goodput overstates if runs differ widely.
  const double of_mean_time = run.breakdown_s().useful() / run.wall_time_s().mean();
  if (run.goodput().mean() - of_mean_time > 0.005) {
    table.Add({"simulated, of the mean time", absl::StrFormat("%.2f%%", 100 * of_mean_time), "",
               "as the forms count it"});
  }
  const auto add = [&](const char* name, const RunResult::ClosedForm& form) {
    table.Add(
        {name, form.goodput() < 0 ? "below 0" : absl::StrFormat("%.2f%%", 100 * form.goodput()),
         IntervalText(form.has_interval_s(), form.interval_s()), form.note()},
        form.in_range() ? Tone::kPlain : Tone::kDim);
  };
  add("Daly, exact", run.daly());
  add("Young-Daly, first order", run.young_daly());
  return table.Render(style);
}

std::string TierText(const RunResult& run, const RunResult::Tier& tier) {
  if (tier.written() == 0 && !tier.has_interval_s()) return "none";
  std::string text = tier.name();
  if (run.has_checkpoint_bytes()) absl::StrAppend(&text, ", ", FormatBytes(run.checkpoint_bytes()));
  absl::StrAppend(
      &text, tier.has_interval_s() ? " every " + FormatSeconds(tier.interval_s()) : " when warned",
      tier.rule() == "adaptive" ? " at first" : "", ": ");
  if (!Is(tier.mode(), scenarios::CheckpointMode::kBlocking))
    absl::StrAppend(&text, "stall ", FormatSeconds(tier.stall_s()), ", ");
  return absl::StrCat(text, "write ", FormatSeconds(tier.write_s()), ", load ",
                      FormatSeconds(tier.load_s()));
}

std::string TierBytesText(const RunResult::Tier& tier) {
  return absl::StrCat(FormatBytes(tier.bytes_written()), " written; ",
                      FormatBytes(tier.bytes_kept_mean()), " kept on average, ",
                      FormatBytes(tier.bytes_kept_peak()), " at the end");
}

void AddTierFacts(const RunResult& run, const RunResult::Tier& tier, TextTable& facts) {
  facts.Add({"checkpoints", TierText(run, tier)});
  if (tier.slowed_s() > 0)
    facts.Add({"", "each write slows training by " + FormatSeconds(tier.slowed_s())});
  if (tier.bytes_written() > 0) facts.Add({"", TierBytesText(tier)});
}

void AddRecoveryFacts(const RunResult& run, TextTable& facts) {
  const RunResult::Recoveries& recoveries = run.recoveries();
  std::vector<std::string> ways;
  for (const auto& [mean, way] : {std::pair(recoveries.by_replica(), " by replica"),
                                  {recoveries.from_peer(), " from a live peer"},
                                  {recoveries.from_checkpoint(), " from a checkpoint"},
                                  {recoveries.from_start(), " from the first step"}}) {
    if (mean > 0) ways.push_back(FormatMeanCount(mean) + way);
  }
  if (!ways.empty()) {
    facts.Add({"recoveries",
               absl::StrCat(absl::StrJoin(ways, ", "),
                            recoveries.in_process() > 0
                                ? "; " + FormatMeanCount(recoveries.in_process()) + " in process"
                                : "")});
  }
  if (run.has_replicas()) {
    const RunResult::Replicas& replicas = run.replicas();
    facts.Add({"replicas", absl::StrCat(absl::StrFormat("%.2f", replicas.mean_running()), " of ",
                                        FormatCount(replicas.count()), " run on average, ",
                                        FormatPercent(replicas.steps_kept()),
                                        " of steps are kept; rejoining takes ",
                                        FormatSeconds(replicas.peer_copy_s()))});
  }
  if (run.has_least_replicas_that_fit()) {
    facts.Add(
        {"shrinking", absl::StrCat("to no fewer than ", FormatCount(run.least_replicas_that_fit()),
                                   " replicas, for memory")});
  }
  if (run.has_lemons()) {
    const RunResult::Lemons& lemons = run.lemons();
    facts.Add(
        {"lemons",
         absl::StrCat(lemons.nodes() > 0 ? absl::StrCat(FormatCount(lemons.nodes()), ", with ",
                                                        FormatMeanCount(lemons.extra_faults()),
                                                        " further faults; ")
                                         : "",
                      "nodes quarantined: ", FormatMeanCount(lemons.quarantined()))});
  }
}

std::string SparesText(const RunResult& run) {
  const RunResult::Spares& spares = run.spares();
  const std::string mean = FormatNumber(spares.mean_in_use()) + " in use on average";
  const std::string enough =
      absl::StrCat(FormatCount(std::llround(std::ceil(spares.peak_nodes_down().p95()))),
                   run.replications() > 1 ? " are enough in 95% of runs" : " at the peak");
  if (!spares.has_pool()) return absl::StrCat("unlimited: ", mean, "; ", enough);
  const std::string shortage =
      run.replications() > 1
          ? "runs out in " + FormatPercent(spares.chance_of_running_out()) + " of runs"
      : spares.chance_of_running_out() > 0 ? "ran out"
                                           : "never ran out";
  return absl::StrCat("pool of ", FormatCount(spares.pool()), ": ", mean, "; ", shortage,
                      "; up to ", FormatMeanCount(std::ceil(spares.peak_nodes_down().p95())),
                      " nodes down");
}

std::string FactsView(const RunResult& run, const Style& style) {
  TextTable facts;
  const schema::Stat& wall = run.wall_time_s();
  if (wall.p05() < wall.p95()) {
    facts.Add({"finish", absl::StrCat("by ", FormatSeconds(wall.p05()), " in 5% of runs, ",
                                      FormatSeconds(wall.p50()), " in half, ",
                                      FormatSeconds(wall.p95()), " in 95% (failures only)")});
  }
  if (run.has_deadline()) {
    facts.Add(
        {"deadline", absl::StrCat(FormatPercent(run.deadline().chance()), " of runs finish within ",
                                  FormatSeconds(run.deadline().time_s()), " (failures only)")});
  }
  if (run.has_system_mtbf_s()) {
    facts.Add(
        {"failures", absl::StrCat("MTBF ", FormatSeconds(run.system_mtbf_s()), ", availability ",
                                  FormatPercent(run.availability().mean()))});
  }
  if (!CanFail(run))
    facts.Add({"failures", "none: nothing fails unless the scenario has a failures section"});
  for (const RunResult::Tier& tier : run.tiers()) AddTierFacts(run, tier, facts);
  AddRecoveryFacts(run, facts);
  if (run.spares().mean_nodes_down() > 0) facts.Add({"spares", SparesText(run)});
  if (const RunResult::Spares& spares = run.spares(); spares.has_block_nodes()) {
    facts.Add({"racks", absl::StrCat(FormatCount(spares.in_racks()),
                                     " more spares help only their own rack; moves of a ",
                                     spares.block_nodes(),
                                     "-node block: ", FormatMeanCount(spares.block_moves()))});
  }
  if (run.has_effective_flops_per_s()) {
    const RunResult::Factors& factors = run.factors();
    facts.Add({"effective",
               absl::StrCat(FormatNumber(run.effective_flops_per_s() / 1e15),
                            " PFLOP/s = peak x scheduling ", FormatPercent(factors.scheduling()),
                            " x runtime ", FormatPercent(factors.runtime()), " x program ",
                            FormatPercent(factors.program()))});
  }
  return facts.Render(style);
}

std::string CausesView(const RunResult& run, const Style& style) {
  TextTable table({"cause", "effect", "faults", "interruptions", "time lost"}, "llrrr");
  const auto add = [&](const RunResult::Cause& cause) {
    table.Add({cause.name(), cause.effect(), FormatMeanCount(cause.faults()),
               FormatMeanCount(cause.interruptions()), FormatSeconds(cause.lost_s())});
  };
  const int shown = run.causes_size() <= kCausesShown + 1 ? run.causes_size() : kCausesShown;
  RunResult::Cause rest;
  for (int i = 0; i < run.causes_size(); ++i) {
    const RunResult::Cause& cause = run.causes(i);
    if (i < shown) {
      add(cause);
      continue;
    }
    rest.set_name(absl::StrCat(run.causes_size() - shown, " others"));
    rest.set_faults(rest.faults() + cause.faults());
    rest.set_interruptions(rest.interruptions() + cause.interruptions());
    rest.set_lost_s(rest.lost_s() + cause.lost_s());
  }
  if (shown < run.causes_size()) add(rest);
  return table.Render(style);
}

std::string PoliciesView(const RunResult& run, const Style& style) {
  std::vector<std::pair<std::string, const RunResult*>> rows = {{"as the scenario has it", &run}};
  for (const RunResult::Policy& policy : run.policies())
    rows.emplace_back(policy.name(), &policy.run());
  double best = 0;
  for (const auto& [name, one] : rows) best = std::max(best, one->goodput().mean());
  TextTable table(
      {"policy", "wall time", "goodput", "stalls", "lost work", "recovery", "waiting", "degraded"},
      "lrrrrrrr");
  for (const auto& [name, one] : rows) {
    std::map<schema::Part::Family, double> seconds;
    for (const schema::Part& part : scenarios::PartsOf(one->breakdown_s()))
      seconds[part.family()] += part.seconds();
    seconds.erase(schema::Part::WORK);
    std::vector<std::string> row = {name, FormatSeconds(one->wall_time_s().mean()),
                                    FormatPercent(one->goodput().mean())};
    for (const auto& [family, sum] : seconds) row.push_back(FormatSeconds(sum));
    table.Add(row, one->goodput().mean() == best ? Tone::kGood : Tone::kPlain);
  }
  return style.Bold("Policies, on the same failures") + "\n" + table.Render(style);
}

}  // namespace

std::string RunHeadline(const schema::Result& result) {
  const RunResult& run = result.run();
  std::string text = FormatSeconds(run.wall_time_s().mean());
  if (result.scenario().job().has_duration()) {
    text = absl::StrCat(FormatCount(std::llround(run.steps().mean())), " steps in ", text);
  }
  absl::StrAppend(&text, ", goodput ", FormatPercent(run.goodput().mean()));
  if (!CanFail(run)) return text + ", no failures";
  const double interruptions = run.interruptions().mean();
  return absl::StrCat(text, ", ", FormatMeanCount(interruptions),
                      interruptions == 1 ? " interruption" : " interruptions");
}

std::string RunView(const schema::Result& result, const Style& style) {
  if (!result.has_run()) return "";
  const RunResult& run = result.run();
  const std::string basis =
      run.replications() > 1 ? absl::StrCat(" (mean of ", FormatCount(run.replications()), " runs)")
                             : "";
  std::vector<std::string> blocks = {
      absl::StrCat(style.Bold("Run: " + RunHeadline(result)), basis, "\n", TimeView(run, style)),
      FactsView(run, style)};
  // The forms know only restarts from a checkpoint.
  if (run.has_system_mtbf_s() && !run.has_replicas()) blocks.push_back(ClosedFormsView(run, style));
  if (!run.causes().empty()) blocks.push_back(CausesView(run, style));
  if (run.has_trace()) blocks.push_back(FailureTraceView(run.trace(), style));
  if (!run.policies().empty()) blocks.push_back(PoliciesView(run, style));
  return absl::StrJoin(blocks, "\n");
}

}  // namespace goodputsim::tools
