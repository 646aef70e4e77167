#include "scenarios/studies/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/forecast.h"
#include "scenarios/studies/service_limits.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

template <std::string (*kFormat)(double)>
std::string WithoutWorkUnit(double value, absl::string_view /*work_unit*/) {
  return kFormat(value);
}

template <std::string (*kFormat)(double)>
std::string PerWorkUnit(double value, absl::string_view work_unit) {
  return work_unit == "token"
             ? kFormat(value * 1e6) + "/M tokens"
             : absl::StrCat(kFormat(value), "/", work_unit.empty() ? "step" : work_unit);
}

std::string FormatThroughput(double value, absl::string_view work_unit) {
  return work_unit == "token"
             ? FormatLargeCount(value) + " tokens/s"
             : FormatNumber(value) + (work_unit == "request" ? " requests/s" : " steps/s");
}

std::string FormatLoss(double loss) { return absl::StrFormat("%.4f", loss); }
std::string FormatWhole(double count) { return FormatCount(std::llround(count)); }
std::string FormatHourly(double dollars) { return FormatDollars(dollars) + "/h"; }
std::string FormatRequestRate(double per_s) { return FormatNumber(per_s) + " requests/s"; }

constexpr Metric kMetrics[] = {
    {"time", "time", "time_s", false, WithoutWorkUnit<FormatSeconds>},
    {"step_time", "step time", "step_time_s", false, WithoutWorkUnit<FormatSeconds>},
    {"throughput", "throughput", "work_per_s", true, FormatThroughput},
    {"goodput", "goodput", "goodput", true, WithoutWorkUnit<FormatPercent>},
    {"mfu", "MFU", "mfu", true, WithoutWorkUnit<FormatPercent>},
    {"bubble", "bubble", "bubble_fraction", false, WithoutWorkUnit<FormatPercent>},
    {"cost", "cost", "dollars", false, WithoutWorkUnit<FormatDollars>},
    {"unit_cost", "unit cost", "dollars_per_work", false, PerWorkUnit<FormatDollars>},
    {"energy", "energy", "energy_j", false, WithoutWorkUnit<FormatEnergy>},
    {"unit_energy", "unit energy", "joules_per_work", false, PerWorkUnit<FormatEnergy>},
    {"carbon", "carbon", "co2_kg", false, WithoutWorkUnit<FormatMass>},
    {"price", "purchase price", "capital_dollars", false, WithoutWorkUnit<FormatDollars>},
    {"power", "peak power", "peak_power_w", false, WithoutWorkUnit<FormatPower>},
    {"memory", "memory", "memory_bytes", false, WithoutWorkUnit<FormatBinaryBytes>},
    {"deadline_chance", "deadline chance", "deadline_chance", true, WithoutWorkUnit<FormatChance>},
    {"loss", "loss", "loss", false, WithoutWorkUnit<FormatLoss>},
    {"parameters", "parameters", "parameters", true, WithoutWorkUnit<FormatLargeCount>},
    {"tokens", "tokens", "tokens", true, WithoutWorkUnit<FormatLargeCount>},
    {"accelerators", "accelerators", "accelerators", false, WithoutWorkUnit<FormatWhole>},
    {"hourly_cost", "hourly cost", "dollars_per_hour", false, WithoutWorkUnit<FormatHourly>},
    {"ttft_p50", "TTFT p50", "ttft_p50_s", false, WithoutWorkUnit<FormatSeconds>},
    {"ttft_p99", "TTFT p99", "ttft_p99_s", false, WithoutWorkUnit<FormatSeconds>},
    {"tpot_p50", "TPOT p50", "tpot_p50_s", false, WithoutWorkUnit<FormatSeconds>},
    {"tpot_p99", "TPOT p99", "tpot_p99_s", false, WithoutWorkUnit<FormatSeconds>},
    {"latency_p50", "latency p50", "latency_p50_s", false, WithoutWorkUnit<FormatSeconds>},
    {"latency_p99", "latency p99", "latency_p99_s", false, WithoutWorkUnit<FormatSeconds>},
    {"attainment", "attainment", "slo_attainment", true, WithoutWorkUnit<FormatShare>},
    {"availability", "availability", "availability", true, WithoutWorkUnit<FormatShare>},
    {"capacity", "capacity", "capacity_requests_per_s", true, WithoutWorkUnit<FormatRequestRate>},
    {"wait", "mean wait", "wait_s", false, WithoutWorkUnit<FormatSeconds>},
    {"wait_p50", "wait p50", "wait_p50_s", false, WithoutWorkUnit<FormatSeconds>},
    {"wait_p90", "wait p90", "wait_p90_s", false, WithoutWorkUnit<FormatSeconds>},
    {"wait_p99", "wait p99", "wait_p99_s", false, WithoutWorkUnit<FormatSeconds>},
    {"utilisation", "utilisation", "utilisation", true, WithoutWorkUnit<FormatPercent>},
    {"makespan", "makespan", "makespan_s", false, WithoutWorkUnit<FormatSeconds>},
    {"preemptions", "preemptions", "preemptions", false, WithoutWorkUnit<FormatMeanCount>},
};

// A run's length is rounded up to whole steps, so equal jobs on unequal batches differ a little.
constexpr double kSameWorkTolerance = 1e-3;

bool Dominates(const std::vector<double>& scores, const std::vector<double>& others) {
  return scores != others && std::ranges::equal(scores, others, std::less_equal());
}

void AddLatencies(const schema::ServingResult& served, schema::Summary& summary) {
  if (served.completed() == 0) return;
  summary.set_ttft_p50_s(served.ttft_s().p50());
  summary.set_ttft_p99_s(served.ttft_s().p99());
  summary.set_latency_p50_s(served.latency_s().p50());
  summary.set_latency_p99_s(served.latency_s().p99());
  // Answers of one token have none, and nor has a synthetic service.
  if (served.tpot_s().mean() == 0) return;
  summary.set_tpot_p50_s(served.tpot_s().p50());
  summary.set_tpot_p99_s(served.tpot_s().p99());
}

schema::Summary SummariseService(const schema::Result& result) {
  const schema::ServingResult& served = result.serving();
  const schema::CostResult& cost = result.cost();
  schema::Summary summary;
  summary.set_fits(true);
  const bool in_tokens = result.has_model() || served.has_dollars_per_million_tokens();
  summary.set_work(static_cast<double>(in_tokens ? served.output_tokens() : served.completed()));
  summary.set_work_unit(in_tokens ? "token" : "request");
  summary.set_work_per_s(in_tokens ? served.output_tokens_per_s() : served.requests_per_s());
  if (summary.work() > 0) {
    summary.set_dollars_per_work(cost.dollars() / summary.work());
    summary.set_joules_per_work(cost.energy_j() / summary.work());
  }
  summary.set_capital_dollars(cost.capital_dollars());
  summary.set_peak_power_w(cost.peak_power_w());
  summary.set_accelerators(static_cast<double>(served.accelerators()));
  summary.set_dollars_per_hour(served.dollars_per_hour());
  AddLatencies(served, summary);
  summary.set_slo_attainment(served.slo_attainment());
  if (served.has_availability()) summary.set_availability(served.availability().service());
  if (served.has_capacity_requests_per_s())
    summary.set_capacity_requests_per_s(served.capacity_requests_per_s());
  summary.set_stable(served.stable());
  summary.set_shortfall(ShortfallOf(result));
  return summary;
}

// Once the summary has its work.
void AddCosts(const schema::CostResult& cost, schema::Summary& summary) {
  summary.set_dollars(cost.dollars());
  summary.set_energy_j(cost.energy_j());
  if (summary.work() > 0) {
    summary.set_dollars_per_work(cost.dollars() / summary.work());
    summary.set_joules_per_work(cost.energy_j() / summary.work());
  }
  summary.set_co2_kg(cost.co2_kg());
  summary.set_capital_dollars(cost.capital_dollars());
  summary.set_peak_power_w(cost.peak_power_w());
}

void AddWaits(const schema::FleetResult& fleet, schema::Summary& summary) {
  if (fleet.utilisation() == 0) return;
  summary.set_wait_s(fleet.wait_s().mean() + fleet.requeued_s());
  if (fleet.has_meets_target()) summary.set_meets_target(fleet.meets_target());
  if (fleet.has_wait_ci95_s()) summary.set_wait_ci95_s(fleet.wait_ci95_s());
  summary.set_wait_p50_s(fleet.wait_s().p50());
  summary.set_wait_p90_s(fleet.wait_s().p90());
  summary.set_wait_p99_s(fleet.wait_s().p99());
}

schema::Summary SummariseFleet(const schema::Result& result) {
  const schema::FleetResult& fleet = result.fleet();
  const auto per_node = static_cast<double>(result.scenario().cluster().accelerators_per_node());
  schema::Summary summary;
  summary.set_fits(true);
  summary.set_goodput(fleet.goodput());
  summary.set_work(fleet.breakdown_node_s().useful() * per_node / 3600);
  summary.set_work_unit("accelerator-hour");
  if (fleet.makespan_s() > 0) summary.set_work_per_s(summary.work() / fleet.makespan_s());
  AddCosts(result.cost(), summary);
  summary.set_accelerators(static_cast<double>(fleet.nodes()) * per_node);
  summary.set_stable(fleet.stable());
  summary.set_shortfall(!fleet.stable()                                     ? "unstable"
                        : fleet.finished() < fleet.job_count()              ? "drops jobs"
                        : fleet.has_meets_target() && !fleet.meets_target() ? "waits too long"
                                                                            : "");
  summary.set_makespan_s(fleet.makespan_s());
  AddWaits(fleet, summary);
  summary.set_utilisation(fleet.utilisation());
  summary.set_preemptions(fleet.preemptions());
  if (fleet.has_offered_load()) summary.set_offered_load(fleet.offered_load());
  summary.set_near_saturation(fleet.near_saturation());
  summary.set_jobs(static_cast<double>(fleet.job_count()));
  summary.set_unfinished_jobs(static_cast<double>(fleet.job_count() - fleet.finished()));
  return summary;
}

}  // namespace

const schema::StepResult& MeanStep(const schema::Result& result) {
  return result.has_mean_step() ? result.mean_step() : result.step();
}

schema::Summary Summarise(const schema::Result& result) {
  if (result.has_serving()) return SummariseService(result);
  if (result.has_fleet()) return SummariseFleet(result);
  const schema::StepResult& step = MeanStep(result);
  const schema::RunResult& run = result.run();
  schema::Summary summary;
  summary.set_fits(result.memory().fits());
  summary.set_time_s(result.has_run() ? run.wall_time_s().mean() : step.time_s());
  summary.set_time_ci95_s(run.wall_time_s().ci95());
  summary.set_step_time_s(step.time_s());
  if (result.has_run()) summary.set_goodput(run.goodput().mean());
  if (result.has_model()) summary.set_mfu(step.mfu());
  if (result.scenario().job().parallelism().pipeline() > 1)
    summary.set_bubble_fraction(step.bubble_fraction());
  const double steps = result.has_run() ? run.steps().mean() : 1;
  summary.set_work(step.tokens() > 0 ? steps * step.tokens() : steps);
  summary.set_work_unit(step.tokens() > 0 ? "token" : "step");
  if (summary.time_s() > 0) summary.set_work_per_s(summary.work() / summary.time_s());
  AddCosts(result.cost(), summary);
  summary.set_memory_bytes(result.memory().peak_bytes());
  summary.set_memory_verdict(result.memory().verdict());
  const schema::Range time = TimeRangeOf(result);
  summary.set_time_p05_s(time.p05());
  summary.set_time_p95_s(time.p95());
  if (run.forecast().has_deadline_chance()) {
    summary.set_deadline_chance(run.forecast().deadline_chance());
  }
  if (result.has_budget()) {
    summary.set_loss(result.budget().chosen().loss());
    summary.set_parameters(result.budget().chosen().parameters());
    summary.set_tokens(result.budget().chosen().tokens());
  }
  summary.set_accelerators(
      static_cast<double>(result.ranks() + result.placement().idle_accelerators()));
  return summary;
}

std::string FormatChance(double chance) {
  if (chance > 0.99) return "over 99%";
  return chance < 0.01 ? "under 1%" : absl::StrCat(std::lround(100 * chance), "%");
}

std::string FormatMeanCount(double mean) {
  return mean == std::floor(mean) ? FormatWhole(mean) : FormatNumber(mean);
}

bool IsTight(const schema::Summary& summary) {
  return Is(summary.memory_verdict(), MemoryVerdict::kTight);
}

std::optional<double> Metric::Of(const schema::Summary& summary) const {
  const auto* member = schema::Summary::descriptor()->FindFieldByName(field);
  const auto& access = *schema::Summary::GetReflection();
  if (member->has_presence() && !access.HasField(summary, member)) return std::nullopt;
  if (IsService(summary) && !summary.fits()) return std::nullopt;
  // It is only the number of accelerators that do useful work.
  if (IsFleet(summary) && member->name() == "work_per_s") return std::nullopt;
  if (summary.work() == 0 && member->name().ends_with("_per_work")) return std::nullopt;
  // A job without a model says nothing of its memory.
  if (summary.memory_bytes() == 0 && member->name() == "memory_bytes") return std::nullopt;
  return access.GetDouble(summary, member);
}

double Metric::Score(const schema::Summary& summary) const {
  const std::optional<double> value = Of(summary);
  if (!value || !Qualifies(summary)) return std::numeric_limits<double>::infinity();
  return more_is_better ? -*value : *value;
}

std::string Metric::Format(const schema::Summary& summary) const {
  const std::optional<double> value = Of(summary);
  return value ? format(*value, summary.work_unit()) : "";
}

std::span<const Metric> Metrics() { return kMetrics; }

std::vector<std::string> MetricNames() {
  std::vector<std::string> names;
  for (const Metric& metric : kMetrics) names.emplace_back(metric.name);
  return names;
}

const Metric* FindMetric(absl::string_view name) {
  const std::string plain = NormaliseName(name);
  for (const Metric& metric : kMetrics) {
    if (plain == metric.name || plain == metric.field) return &metric;
  }
  return nullptr;
}

bool DoTheSameWork(std::span<const schema::Summary> summaries) {
  if (std::ranges::any_of(summaries, IsService)) return false;
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  double shortest_s = least;
  double longest_s = 0;
  for (const schema::Summary& summary : summaries) {
    if (!summary.fits()) continue;
    least = std::min(least, summary.work());
    most = std::max(most, summary.work());
    shortest_s = std::min(shortest_s, summary.time_s());
    longest_s = std::max(longest_s, summary.time_s());
  }
  // In a window of fixed duration only the work can differ, however little.
  const bool same_window = longest_s <= shortest_s * (1 + 1e-9);
  return most <= least * (same_window ? 1 : 1 + kSameWorkTolerance);
}

const Metric& RateFor(const Metric& total) {
  const absl::string_view name = total.name;
  if (name == "time") return *FindMetric("throughput");
  if (name == "cost") return *FindMetric("unit_cost");
  if (name == "energy") return *FindMetric("unit_energy");
  return *FindMetric(name);
}

const Metric& ForFleet(const Metric& metric) {
  return *FindMetric(&metric == FindMetric("time") ? "makespan" : metric.name);
}

bool Tie(const Metric& metric, const schema::Summary& one, const schema::Summary& other) {
  const double score = metric.Score(one);
  return std::isfinite(score) && std::fabs(metric.Score(other) - score) <= 1e-9 * std::fabs(score);
}

std::optional<size_t> BestOf(std::span<const schema::Summary> summaries, const Metric& metric) {
  std::optional<size_t> best;
  double best_score = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < summaries.size(); ++i) {
    if (const double score = metric.Score(summaries[i]); score < best_score) {
      best = i;
      best_score = score;
    }
  }
  return best;
}

std::vector<bool> ParetoFront(std::span<const schema::Summary> summaries,
                              std::span<const Metric* const> metrics) {
  std::vector<std::pair<std::vector<double>, size_t>> points;
  for (size_t i = 0; i < summaries.size(); ++i) {
    if (!Qualifies(summaries[i])) continue;
    std::vector<double> scores;
    for (const Metric* metric : metrics) scores.push_back(metric->Score(summaries[i]));
    points.emplace_back(std::move(scores), i);
  }
  // In sorted order a point can be dominated only by an earlier one, and then by one of the front.
  std::ranges::sort(points);
  std::vector<const std::vector<double>*> front;
  std::vector<bool> on_front(summaries.size());
  for (const auto& point : points) {
    const auto dominates = [&](const auto* earlier) { return Dominates(*earlier, point.first); };
    if (std::any_of(front.rbegin(), front.rend(), dominates)) continue;
    if (front.empty() || *front.back() != point.first) front.push_back(&point.first);
    on_front[point.second] = true;
  }
  return on_front;
}

}  // namespace goodputsim::scenarios
