#include "scenarios/calibrate/failures/fit_sources.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "scenarios/calibrate/failures/fit_times.h"
#include "scenarios/calibrate/failures/rate_changes.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/fault_process.h"

namespace goodputsim::scenarios {
namespace {

// To whole hours or minutes where that loses little, so that the pasted section reads well.
double RoundTime(double seconds) {
  for (const double unit_s : {3600.0, 60.0}) {
    if (seconds >= 20 * unit_s) return std::round(RoundToDigits(seconds / unit_s, 4)) * unit_s;
  }
  return RoundToDigits(seconds, 3);
}

void SetRepair(const schema::FitResult::Times& repairs, sim::Effect effect,
               schema::FailureSource& source) {
  if (repairs.count() == 0) return;
  source.set_repair(RoundTime(repairs.mean_s()));
  if (repairs.count() > 1 && repairs.cv() < 0.05) {
    source.set_repair_distribution(WordFor(Distribution::kFixed));
  } else if (repairs.count() >= kFewestEventsOfASource &&
             Is(repairs.best(), Distribution::kLognormal)) {
    source.set_repair_distribution(WordFor(Distribution::kLognormal));
    source.set_repair_shape(
        RoundToDigits(std::max(0.1, std::sqrt(std::log1p(repairs.cv() * repairs.cv()))), 2));
  } else if (repairs.count() >= kFewestEventsOfASource &&
             Is(repairs.best(), Distribution::kWeibull)) {
    source.set_repair_distribution(WordFor(Distribution::kWeibull));
    source.set_repair_shape(RoundToDigits(WeibullShapeForCv(repairs.cv()), 2));
  } else if (effect == sim::Effect::kMaintenance) {
    source.set_repair_distribution(WordFor(Distribution::kExponential));
  }
}

// Each detail that the rows give enters with its mean.
void SetEffect(const FailureTrace& trace, const FaultSample& faults, sim::Effect effect,
               schema::FailureSource& source) {
  const auto mean = [&](std::optional<double> FaultDetails::*detail) -> std::optional<double> {
    double sum = 0;
    double count = 0;
    for (const TraceFault* fault : faults) {
      const std::optional<double>& value = trace.details[fault->details].*detail;
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
    return count > 0 ? std::optional(RoundToDigits(sum / count, 4)) : std::nullopt;
  };
  if (effect != sim::Effect::kCrash) source.set_effect(WordFor(effect));
  const bool cuts_link = effect == sim::Effect::kLinkDown || effect == sim::Effect::kFlap;
  if (cuts_link && source.has_mttf()) {
    source.set_component(WordFor(Component::kNic));
    source.set_per_node(1);
  }
  if (const auto severity = mean(&FaultDetails::severity)) {
    effect == sim::Effect::kSlow ? source.set_slowdown(std::max(*severity, 1.001))
                                 : source.set_down_share(*severity);
  }
  if (const auto evict_after_s = mean(&FaultDetails::evict_after_s))
    source.set_evict_after(*evict_after_s);
  if (const auto episode_s = mean(&FaultDetails::episode_s)) source.set_episode(*episode_s);
  if (const auto gap_s = mean(&FaultDetails::episode_gap_s)) source.set_episode_gap(*gap_s);
  if (const auto delay_s = mean(&FaultDetails::delay_s)) {
    if (effect == sim::Effect::kHang) source.set_timeout(*delay_s);
    if (effect == sim::Effect::kCorruption) source.set_found_after(*delay_s);
    if (sim::IsAnnounced(effect)) source.set_notice(*delay_s);
  }
}

// Rows about one part at one instant take one spare, in a replay too.
bool StrikeAsOne(const TraceFault& a, const TraceFault& b) {
  return a.time_us == b.time_us && a.target == b.target && a.part == b.part;
}

// The faults that one source of the model stands for, as if its schedule had not changed them.
struct SourceSample {
  FaultSample faults;
  std::map<int64_t, int64_t> bursts;  // How many, by size.
  std::vector<double> burst_times_s;
  std::vector<double> repairs_s;
};

void SetWaves(const std::vector<double>& times_s, double span_s, schema::FailureSource& source) {
  if (std::ssize(times_s) < kFewestEventsOfASource) return;
  // Independent failures have a CV of 1, give or take this.
  const double standard_error = 1 / std::sqrt(static_cast<double>(times_s.size()));
  const double cv = FitTimes(GapsAround(times_s, span_s)).cv();
  if (cv > 1 + standard_error) source.set_fleet_shape(RoundToDigits(WeibullShapeForCv(cv), 2));
}

schema::FailureSource SourceFor(const FitContext& context, const std::string& name,
                                const SourceSample& sample) {
  const Component component = context.ComponentOf(sample.faults[0]);
  const sim::Effect effect = context.EffectOf(sample.faults[0]);
  schema::FailureSource source;
  source.set_name(name);
  source.set_component(WordFor(component));
  const double rate = context.Per1000NodeDays(sample.faults.size());
  if (component == Component::kNode) {
    source.set_mttf(RoundTime(1000 * 86400 / rate));
  } else {
    source.set_per_1000_node_days(RoundToDigits(rate, 4));
  }
  if (sample.bursts.rbegin()->first > 1) {
    for (const auto& [size, count] : sample.bursts) {
      source.mutable_burst_sizes()->add_sizes(size);
      source.mutable_burst_sizes()->add_weights(static_cast<double>(count));
    }
  }
  SetRepair(FitTimes(sample.repairs_s), effect, source);
  SetEffect(context.trace, sample.faults, effect, source);
  return source;
}

// Over the mean of the whole class, or 1 if the period's repairs are too few or too like it.
double RepairFactorOf(FaultBurst faults, double class_mean_s) {
  constexpr double kFewestRepairs = 3;
  double sum_s = 0;
  double count = 0;
  for (const TraceFault* fault : faults) {
    sum_s += RepairSeconds(fault);
    count += fault->repair_us ? 1 : 0;
  }
  if (count < kFewestRepairs || sum_s == 0) return 1;
  const double factor = std::min(1e6, RoundToDigits(sum_s / count / class_mean_s, 2));
  return std::abs(factor - 1) < 0.05 ? 1 : factor;
}

// Also gives each fault's repair factor. The mean of the rate factors is 1.
schema::FailureSchedule FitSchedule(const FitContext& context, const FaultClass& of,
                                    const std::vector<FaultBurst>& bursts,
                                    std::vector<double>& repair_factors) {
  const double span_s = context.exposure_s;
  const double until_s = std::max(of.back_at_s.value_or(span_s), StartSeconds(of.faults.back()));
  std::vector<SteadyPeriod> periods =
      SplitIntoSteadyPeriods(context.BurstTimes(of.faults), until_s, of.strictness.value_or(1));
  if (of.back_at_s) periods.push_back({span_s, bursts.size()});
  // Periods end on whole hours, minutes or seconds, where they are long enough for that.
  double unit_s = until_s / 2000;
  for (const double whole_s : {1.0, 60.0, 3600.0}) {
    if (until_s >= 2000 * whole_s) unit_s = whole_s;
  }
  const auto rounded = [&](double seconds) { return std::round(seconds / unit_s) * unit_s; };
  double mean_repair_s = 0;
  double repairs = 0;
  for (const TraceFault* fault : of.faults) {
    mean_repair_s += RepairSeconds(fault);
    repairs += fault->repair_us ? 1 : 0;
  }
  mean_repair_s /= std::max(1.0, repairs);
  schema::FailureSchedule schedule;
  schedule.set_name(of.name);
  double start_s = 0;
  size_t first = 0;
  for (const SteadyPeriod& steady : periods) {
    const double length_s = rounded(steady.end_s) - start_s;
    if (length_s <= 0) continue;
    const size_t last =
        steady.end_event == bursts.size()
            ? of.faults.size()
            : static_cast<size_t>(bursts[steady.end_event].data() - of.faults.data());
    const double share = static_cast<double>(last - first) / static_cast<double>(of.faults.size());
    const double factor =
        of.back_at_s
            ? 1
            : RepairFactorOf(FaultBurst(of.faults).subspan(first, last - first), mean_repair_s);
    schema::FailurePeriod& period = *schedule.add_periods();
    period.set_duration(length_s);
    period.set_rate_factor(share == 0 ? 0 : RoundToDigits(share * span_s / length_s, 3));
    if (factor != 1) period.set_repair_factor(factor);
    if (of.back_at_s && share > 0) period.set_back_at(rounded(until_s));
    repair_factors.resize(last, factor);
    start_s += length_s;
    first = last;
  }
  return schedule;
}

}  // namespace

void AddFittedSources(const FitContext& context, const FaultClass& of, FittedModel& model) {
  if (of.faults.empty()) return;
  const std::vector<FaultBurst> bursts = context.Bursts(of.faults);
  std::vector<double> repair_factors;
  std::optional<sim::RateSchedule> clock;
  if (of.strictness) {
    schema::FailureSchedule schedule = FitSchedule(context, of, bursts, repair_factors);
    if (schedule.periods_size() > 1 || of.back_at_s) {
      clock = RateScheduleOf(schedule);
      *model.failures.add_schedules() = std::move(schedule);
    }
  }
  // A burst goes to the cause of its first fault.
  const std::string rest =
      (context.named_causes.empty() ? "" : "other ") + WordFor(context.EffectOf(of.faults[0]));
  std::map<std::string, SourceSample> samples;
  for (const FaultBurst burst : bursts) {
    const std::string& cause = context.trace.causes[burst[0]->cause];
    SourceSample& sample = samples[!of.by_cause                           ? of.name
                                   : context.named_causes.contains(cause) ? cause
                                                                          : rest];
    const double time_s = StartSeconds(burst[0]);
    sample.burst_times_s.push_back(clock ? clock->ExposureSecondsBy(time_s) : time_s);
    const size_t before = sample.faults.size();
    for (const TraceFault* const& fault : burst) {
      if (sample.faults.size() > before && StrikeAsOne(*sample.faults.back(), *fault)) continue;
      sample.faults.push_back(fault);
      const double factor = clock ? repair_factors[&fault - of.faults.data()] : 1;
      if (fault->repair_us) sample.repairs_s.push_back(RepairSeconds(fault) / factor);
    }
    ++sample.bursts[static_cast<int64_t>(sample.faults.size() - before)];
  }
  for (const auto& [name, sample] : samples) {
    schema::FailureSource& source = *model.failures.add_sources();
    source = SourceFor(context, name, sample);
    if (of.by_cause) SetWaves(sample.burst_times_s, context.exposure_s, source);
    if (clock) source.set_schedule(of.name);
    model.faults.push_back(sample.faults.size());
  }
}

}  // namespace goodputsim::scenarios
