#include "scenarios/calibrate/fit_failures.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "scenarios/calibrate/fit_times.h"
#include "scenarios/files/text/number.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/version.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Rarer causes share a source, since a few events say little about their repairs.
constexpr int kMaxNamedSources = 8;
constexpr int64_t kFewestEventsOfASource = 10;
constexpr int64_t kFewEvents = 30;

double ToSeconds(int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

// To whole hours or minutes where that loses little, so that the pasted section reads well.
double RoundTime(double seconds) {
  for (const double unit_s : {3600.0, 60.0}) {
    if (seconds >= 20 * unit_s) return std::round(RoundToDigits(seconds / unit_s, 4)) * unit_s;
  }
  return RoundToDigits(seconds, 3);
}

Component ComponentIn(const FailureTrace& trace, const TraceFault& fault) {
  return trace.details[fault.details].component.value_or(Component::kNode);
}

int64_t CountNamedNodes(const FailureTrace& trace, bool by_index) {
  std::set<int32_t> named;
  for (const TraceFault& fault : trace.faults) {
    if (IsInNode(ComponentIn(trace, fault))) named.insert(fault.target);
  }
  int64_t nodes = std::max<int64_t>(1, std::ssize(named));
  for (const int32_t target : named) {
    if (by_index)
      nodes = std::max(nodes, int64_t{1} + NodeIndexOf(trace.targets[target]).value_or(0));
  }
  return nodes;
}

// The faults that one source of the model stands for.
struct SourceSample {
  std::vector<const TraceFault*> faults;
  std::map<int64_t, int64_t> bursts;  // How many, by size.
  std::vector<int64_t> burst_times_us;
};
using SourceKey = std::tuple<std::string, Component, sim::Effect>;

class FailureFitter {
 public:
  FailureFitter(const FailureTrace& trace, schema::FitResult& result)
      : trace_(trace), result_(result) {}

  void Fit() {
    const auto events = static_cast<double>(result_.events());
    // A clock that starts and ends on a fault has seen one gap fewer than faults.
    exposure_s_ = result_.span_s() * (trace_.starts_at_first_fault ? events / (events - 1) : 1);
    result_.set_system_mtbf_s(exposure_s_ / events);
    result_.set_node_mttf_s(result_.system_mtbf_s() * static_cast<double>(result_.nodes()));
    result_.set_per_1000_node_days(Per1000NodeDays(trace_.faults.size()));
    std::vector<double> gaps;
    std::vector<const TraceFault*> all;
    for (const TraceFault& fault : trace_.faults) {
      if (!all.empty()) gaps.push_back(ToSeconds(fault.time_us - all.back()->time_us));
      all.push_back(&fault);
    }
    *result_.mutable_gaps() = FitTimes(std::move(gaps));
    if (result_.gaps().has_weibull()) *result_.mutable_weibull() = result_.gaps().weibull();
    if (schema::FitResult::Times repairs = FitRepairs(all); repairs.count() > 0) {
      *result_.mutable_repairs() = std::move(repairs);
      CountNodesDown();
    }
    ListCauses();
    std::map<int64_t, int64_t> bursts;
    const std::map<SourceKey, SourceSample> samples = GroupIntoSources();
    std::vector<std::pair<SourceKey, SourceSample>> by_rate(samples.begin(), samples.end());
    std::stable_sort(by_rate.begin(), by_rate.end(), [](const auto& a, const auto& b) {
      return a.second.faults.size() > b.second.faults.size();
    });
    for (const auto& [key, sample] : by_rate) {
      *result_.mutable_failures()->add_sources() = SourceFor(key, sample);
      for (const auto& [size, count] : sample.bursts) bursts[size] += count;
    }
    for (const auto& [size, count] : bursts) {
      schema::FitResult::Burst& burst = *result_.add_bursts();
      burst.set_size(size);
      burst.set_count(count);
    }
  }

 private:
  double Per1000NodeDays(size_t events) const {
    return static_cast<double>(events) * 1000 * 86400 / exposure_s_ /
           static_cast<double>(result_.nodes());
  }

  static schema::FitResult::Times FitRepairs(const std::vector<const TraceFault*>& faults) {
    std::vector<double> seconds;
    for (const TraceFault* fault : faults) {
      if (fault->repair_us) seconds.push_back(ToSeconds(*fault->repair_us));
    }
    return FitTimes(std::move(seconds));
  }

  void CountNodesDown() {
    std::vector<std::pair<int64_t, int>> changes;
    double node_seconds = 0;
    for (const TraceFault& fault : trace_.faults) {
      if (!fault.repair_us || !IsInNode(ComponentIn(trace_, fault)) ||
          sim::Degrades(trace_.details[fault.details].effect)) {
        continue;
      }
      changes.emplace_back(fault.time_us, 1);
      changes.emplace_back(fault.time_us + *fault.repair_us, -1);
      node_seconds +=
          std::min(ToSeconds(*fault.repair_us), result_.span_s() - ToSeconds(fault.time_us));
    }
    std::sort(changes.begin(), changes.end());
    int64_t down = 0;
    result_.set_peak_nodes_down(0);
    for (const auto& [time_us, change] : changes) {
      down += change;
      result_.set_peak_nodes_down(std::max(result_.peak_nodes_down(), down));
    }
    result_.set_mean_nodes_down(node_seconds / result_.span_s());
  }

  void ListCauses() {
    std::map<int32_t, std::vector<const TraceFault*>> by_cause;
    for (const TraceFault& fault : trace_.faults) by_cause[fault.cause].push_back(&fault);
    for (const auto& [index, faults] : by_cause) {
      schema::FitResult::Cause& cause = *result_.add_causes();
      cause.set_name(trace_.causes[index]);
      cause.set_events(std::ssize(faults));
      cause.set_per_1000_node_days(Per1000NodeDays(faults.size()));
      if (const auto repairs = FitRepairs(faults); repairs.count() > 0)
        cause.set_mean_repair_s(repairs.mean_s());
    }
    std::stable_sort(result_.mutable_causes()->pointer_begin(),
                     result_.mutable_causes()->pointer_end(),
                     [](const auto* a, const auto* b) { return a->events() > b->events(); });
  }

  // A burst is of one effect and component, and goes to the cause of its first fault.
  std::map<SourceKey, SourceSample> GroupIntoSources() const {
    std::set<std::string> named;
    for (const schema::FitResult::Cause& cause : result_.causes()) {
      if (std::ssize(named) < kMaxNamedSources &&
          (cause.events() >= kFewestEventsOfASource || result_.causes_size() == 1)) {
        named.insert(cause.name());
      }
    }
    struct OpenBurst {
      SourceSample* sample = nullptr;
      int64_t began_us = 0;
      int64_t size = 0;
    };
    std::map<SourceKey, SourceSample> samples;
    std::map<std::pair<Component, sim::Effect>, OpenBurst> open;
    for (const TraceFault& fault : trace_.faults) {
      const Component component = ComponentIn(trace_, fault);
      const sim::Effect effect = trace_.details[fault.details].effect;
      OpenBurst& burst = open[{component, effect}];
      if (burst.sample == nullptr || component == Component::kJob ||
          ToSeconds(fault.time_us - burst.began_us) > result_.burst_window_s()) {
        const std::string& cause = trace_.causes[fault.cause];
        const std::string rest = named.empty() ? WordFor(effect) : "other " + WordFor(effect);
        burst = {&samples[{named.contains(cause) ? cause : rest, component, effect}], fault.time_us,
                 0};
        burst.sample->burst_times_us.push_back(fault.time_us);
      } else if (--burst.sample->bursts[burst.size] == 0) {
        burst.sample->bursts.erase(burst.size);
      }
      ++burst.sample->bursts[++burst.size];
      burst.sample->faults.push_back(&fault);
    }
    return samples;
  }

  schema::FailureSource SourceFor(const SourceKey& key, const SourceSample& sample) const {
    const auto& [name, component, effect] = key;
    schema::FailureSource source;
    source.set_name(name);
    source.set_component(WordFor(component));
    const double rate = Per1000NodeDays(sample.faults.size());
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
    SetWaves(sample.burst_times_us, source);
    SetRepair(FitRepairs(sample.faults), effect, source);
    SetEffect(sample, effect, source);
    return source;
  }

  // The gaps run around the end of the trace, so that a quiet start or end counts too.
  void SetWaves(const std::vector<int64_t>& times_us, schema::FailureSource& source) const {
    if (std::ssize(times_us) < kFewestEventsOfASource) return;
    std::vector<double> gaps = {exposure_s_ - ToSeconds(times_us.back() - times_us.front())};
    for (size_t i = 1; i < times_us.size(); ++i)
      gaps.push_back(ToSeconds(times_us[i] - times_us[i - 1]));
    // Independent failures have a CV of 1, give or take this.
    const double standard_error = 1 / std::sqrt(static_cast<double>(gaps.size()));
    const double cv = FitTimes(std::move(gaps)).cv();
    if (cv > 1 + standard_error) source.set_fleet_shape(RoundToDigits(WeibullShapeForCv(cv), 2));
  }

  static void SetRepair(const schema::FitResult::Times& repairs, sim::Effect effect,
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
  void SetEffect(const SourceSample& sample, sim::Effect effect,
                 schema::FailureSource& source) const {
    const auto mean = [&](std::optional<double> FaultDetails::*detail) -> std::optional<double> {
      double sum = 0;
      double count = 0;
      for (const TraceFault* fault : sample.faults) {
        const std::optional<double>& value = trace_.details[fault->details].*detail;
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
    if (const auto delay_s = mean(&FaultDetails::delay_s)) {
      if (effect == sim::Effect::kHang) source.set_timeout(*delay_s);
      if (effect == sim::Effect::kCorruption) source.set_found_after(*delay_s);
      if (sim::IsAnnounced(effect)) source.set_notice(*delay_s);
    }
  }

  const FailureTrace& trace_;
  schema::FitResult& result_;
  double exposure_s_ = 0;
};

}  // namespace

absl::StatusOr<schema::FitResult> FitTrace(const schema::Failures& failures,
                                           double burst_window_s) {
  Warnings warnings;
  ASSIGN_OR_RETURN(const FailureTrace trace, ReadFailureTrace(failures, warnings));
  return FitTrace(trace, failures.trace_nodes(), burst_window_s, std::move(warnings));
}

absl::StatusOr<schema::FitResult> FitTrace(const FailureTrace& trace, int64_t nodes,
                                           double burst_window_s, Warnings warnings) {
  const schema::TraceSummary& summary = trace.summary;
  if (summary.span_s() == 0 || summary.used() < (trace.starts_at_first_fault ? 2 : 1)) {
    return BadInput("", summary.name(), ": ", FormatCount(summary.used()), " of its ",
                    FormatCount(summary.records()), " records are faults, over ",
                    FormatSeconds(summary.span_s()),
                    ", which gives no rate. Select more, or give the period with --from and --to.");
  }
  if (nodes == 0) {
    nodes = CountNamedNodes(trace, true);
    warnings.push_back(absl::StrCat(
        "A trace does not show the nodes that never failed. Rates for each node assume ",
        FormatCount(nodes), ", and are too high if there were more: give --nodes."));
  } else if (const int64_t named = CountNamedNodes(trace, false); nodes < named) {
    return BadInput("failures.trace_nodes", "the trace names ", FormatCount(named),
                    " nodes. Give at least that many, or select some with --hosts.");
  }
  if (summary.used() < kFewEvents) {
    warnings.push_back(
        absl::StrCat("With so few faults the rate is uncertain by about ",
                     std::lround(100 / std::sqrt(static_cast<double>(summary.used()))),
                     "%, and the shapes mean little."));
  }
  schema::FitResult result;
  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  result.set_events(summary.used());
  result.set_nodes(nodes);
  result.set_span_s(summary.span_s());
  result.set_burst_window_s(burst_window_s);
  *result.mutable_trace() = summary;
  result.mutable_trace()->set_nodes(nodes);
  FailureFitter(trace, result).Fit();
  if (!result.has_repairs())
    warnings.push_back(
        "The trace gives no repair times, so the model has none. Give --repair for one.");
  result.mutable_warnings()->Add(warnings.begin(), warnings.end());
  return result;
}

}  // namespace goodputsim::scenarios
