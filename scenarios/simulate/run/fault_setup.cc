#include "scenarios/simulate/run/fault_setup.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/fault_process.h"
#include "scenarios/simulate/run/lemons.h"
#include "scenarios/simulate/run/recovery_choices.h"
#include "sim/base/status.h"
#include "sim/failures/random_faults.h"

namespace goodputsim::scenarios {
namespace {

// Further causes, such as each ticket's own words in a Slurm log, are counted together.
constexpr size_t kMaxCauses = 200;

double DefaultDelaySeconds(sim::Effect effect, const schema::Recovery& recovery,
                           const std::string& cause) {
  const schema::CauseRecovery& own = RecoveryOfCause(recovery, cause);
  switch (effect) {
    case sim::Effect::kCrash:
      return own.has_detection() ? own.detection() : recovery.detection();
    case sim::Effect::kHang:
      return own.has_detection() ? own.detection() : recovery.hang_timeout();
    case sim::Effect::kCorruption:
    case sim::Effect::kMaintenance:
      return 3600;
    case sim::Effect::kPreemption:
      return 120;
    default:
      return 0;
  }
}

FaultDetails DetailsOf(const schema::FailureSource& source) {
  FaultDetails details;
  details.effect = ChoiceOf<sim::Effect>(source.effect());
  if (source.has_slowdown()) details.severity = source.slowdown();
  if (source.has_down_share()) details.severity = source.down_share();
  if (source.has_timeout()) details.delay_s = source.timeout();
  if (source.has_found_after()) details.delay_s = source.found_after();
  if (source.has_notice()) details.delay_s = source.notice();
  if (source.has_evict_after()) details.evict_after_s = source.evict_after();
  if (source.has_episode()) details.episode_s = source.episode();
  if (source.has_episode_gap()) details.episode_gap_s = source.episode_gap();
  return details;
}

absl::StatusOr<std::vector<int>> ChooseGroups(const std::string& key,
                                              const schema::FailureSource& source,
                                              topology::JobHardware& hardware) {
  std::vector<int> chosen;
  std::vector<std::string> tiers;
  for (const int group : hardware.GroupsOf(ChoiceOf<Component>(source.component()))) {
    if (hardware.parts()[group].count() == 0) continue;
    tiers.push_back(hardware.group(group).tier);
    if (!source.has_tier() || NormaliseName(source.tier()) == NormaliseName(tiers.back())) {
      chosen.push_back(group);
    }
  }
  if (tiers.empty()) {
    return BadInput(key + ".component", "this cluster has no ", source.component(),
                    ". Remove the source.");
  }
  if (!chosen.empty()) return chosen;
  return BadInput(key + ".tier", "no ", source.component(), " of this cluster is in the tier ",
                  Excerpt(source.tier()), ".", SuggestOrList(source.tier(), tiers));
}

// One process for each tier that the source covers.
std::vector<sim::FaultSource> ExpandSource(const schema::FailureSource& source,
                                           const schema::Failures& failures,
                                           const std::vector<int>& groups,
                                           const topology::JobHardware& hardware,
                                           FaultKinds& kinds) {
  const auto units_of = [&](int group) -> int64_t {
    return source.has_per_node() ? source.per_node() * hardware.nodes()
                                 : hardware.parts()[group].count();
  };
  double units = 0;
  for (const int group : groups) units += static_cast<double>(units_of(group));
  const double mttf_s = MttfSeconds(source, units, hardware.nodes());
  std::vector<sim::FaultSource> processes;
  for (const int group : groups) {
    sim::FaultSource& process = processes.emplace_back(ProcessOf(source, failures, mttf_s));
    process.name += hardware.group(group).tier;
    process.kind = kinds.Intern(source.name(), group, DetailsOf(source));
    process.parts = hardware.parts()[group].count();
    process.units = units_of(group);
    if (Is(source.component(), Component::kJob))
      kinds.NoteFaultOfJob(process.kind, source.repair() > 0);
    const sim::FaultKind& kind = kinds[process.kind];
    if (sim::Degrades(kind.effect) && source.repair() == 0)
      process.repair = {Distribution::kFixed, INFINITY, 1};
    if (sim::IsAnnounced(kind.effect)) process.notice = kind.delay;
  }
  return processes;
}

// By how much a schedule multiplies a source's rate.
struct ScheduleFactors {
  double in_run = 1;
  double at_faults = 1;
  double long_term = 1;
};

ScheduleFactors FactorsOf(const sim::FaultSource& process, double work_s) {
  if (!process.schedule) return {};
  const sim::RateSchedule& schedule = *process.schedule;
  const double from_s = process.schedule_start_s.value_or(0);
  const double length_s = process.schedule_start_s && work_s > 0 ? work_s : schedule.cycle_s();
  return {schedule.MeanFactor(from_s, length_s), schedule.FactorAtFaults(from_s, length_s),
          schedule.mean_factor()};
}

// A new part that wears out may be one failure behind its mean rate, but no more.
double LeastExpectedFaults(const sim::FaultSource& process, double exposure_s) {
  const bool lags = process.new_hardware && process.lifetime.family() != Distribution::kExponential;
  const double each = exposure_s / process.lifetime.mean_s() - (lags ? process.MeanBurstSize() : 0);
  return static_cast<double>(process.units) * std::max(0.0, each);
}

}  // namespace

int FaultKinds::InternCause(const std::string& name, sim::Effect effect) {
  if (const auto found = cause_numbers_.find({name, effect}); found != cause_numbers_.end()) {
    return found->second;
  }
  const std::string shown = causes_.size() < kMaxCauses ? name : "other causes";
  const auto [entry, added] = cause_numbers_.try_emplace({shown, effect}, causes_.size());
  if (added) causes_.push_back({shown, effect});
  return entry->second;
}

int FaultKinds::Intern(const std::string& cause, int group, const FaultDetails& details) {
  constexpr double kDefaultDownShare = 0.1;
  sim::FaultKind kind = {.cause = InternCause(cause, details.effect),
                         .parts = group,
                         .effect = details.effect,
                         .delay = sim::OnFaultClock(details.delay_s.value_or(
                             DefaultDelaySeconds(details.effect, recovery_, cause)))};
  const auto [entry, added] =
      kind_numbers_.try_emplace({kind.cause, group, details}, kinds_.size());
  if (!added) return entry->second;
  kind.evict_after = sim::OnFaultClock(details.evict_after_s.value_or(INFINITY));
  kind.severity =
      details.severity.value_or(kind.effect == sim::Effect::kFlap ? kDefaultDownShare : 0);
  kind.episode = sim::OnFaultClock(details.episode_s.value_or(INFINITY));
  kind.episode_gap = sim::OnFaultClock(details.episode_gap_s.value_or(0));
  kinds_.push_back(kind);
  return entry->second;
}

void FaultKinds::NoteFaultOfJob(int kind, bool has_repair) {
  FaultCause& cause = causes_[kinds_[kind].cause];
  (has_repair ? cause.of_job_with_repair : cause.of_job_without_repair) = true;
}

int FaultKinds::AddLemonKind(int kind) {
  kinds_.push_back(kinds_[kind]);
  kinds_.back().of_lemon = true;
  return static_cast<int>(kinds_.size()) - 1;
}

double FaultKinds::DetectionSeconds(int kind) const {
  return sim::IsAnnounced(kinds_[kind].effect) ? 0 : kinds_[kind].delay.seconds();
}

FaultSetup FaultKinds::Finish(const topology::JobHardware& hardware,
                              std::unique_ptr<sim::FaultModel> faults) && {
  FaultSetup setup;
  setup.model = std::make_shared<sim::FailureModel>();
  setup.model->parts = hardware.parts();
  setup.model->kinds = std::move(kinds_);
  setup.model->causes = static_cast<int>(causes_.size());
  setup.model->faults = std::move(faults);
  setup.causes = std::move(causes_);
  return setup;
}

absl::StatusOr<FaultSetup> SetUpSources(const schema::Scenario& scenario,
                                        topology::JobHardware& hardware, double work_s) {
  FaultKinds kinds(scenario.recovery());
  std::vector<sim::FaultSource> processes;
  std::map<std::string, int> namesakes;
  double rate = 0;
  double memoryless_rate = 0;
  double detection_rate = 0;
  double long_term_rate = 0;
  double crowded_rate = 0;
  double faults = 0;
  std::string outside;
  ASSIGN_OR_RETURN(Lemons lemons, Lemons::Of(scenario, hardware.nodes()));
  std::vector<sim::FaultSource> of_lemons;
  for (int i = 0; i < scenario.failures().sources_size(); ++i) {
    const schema::FailureSource& source = scenario.failures().sources(i);
    ASSIGN_OR_RETURN(const std::vector<int> groups,
                     ChooseGroups(absl::StrCat("failures.sources[", i, "]"), source, hardware));
    for (sim::FaultSource& process :
         ExpandSource(source, scenario.failures(), groups, hardware, kinds)) {
      // Sources of one name must not share their draws.
      absl::StrAppend(&process.name, "#", namesakes[process.name]++);
      const ScheduleFactors factors = FactorsOf(process, work_s);
      const double nominal = kinds.Interrupts(process.kind) ? process.BurstsPerSecond() : 0;
      const double bursts = nominal * factors.in_run;
      rate += bursts;
      long_term_rate += nominal * factors.long_term;
      crowded_rate += nominal * factors.at_faults;
      faults += LeastExpectedFaults(process, work_s * factors.in_run);
      detection_rate += bursts * kinds.DetectionSeconds(process.kind);
      if (nominal == 0) {
        outside = "degraded running";
      } else if (process.schedule) {
        outside = "a rate that changes over time";
      } else if (sim::IsAnnounced(kinds[process.kind].effect)) {
        outside = "announced stops";
      } else if (source.has_fleet_shape()) {
        outside = "failures in waves";
      } else if (!Is(source.distribution(), Distribution::kExponential)) {
        outside = source.distribution() + " lifetimes";
      } else {
        memoryless_rate += bursts;
      }
      const sim::FaultKind kind = kinds[process.kind];
      if (const int per_node = hardware.group(kind.parts).per_node; lemons.Worsen(kind, per_node)) {
        sim::FaultSource& extra =
            of_lemons.emplace_back(lemons.ExtraFaults(process, kind, per_node, factors.in_run));
        extra.kind = kinds.AddLemonKind(process.kind);
        faults += LeastExpectedFaults(extra, work_s * factors.in_run);
      }
      processes.push_back(std::move(process));
    }
  }
  RETURN_IF_ERROR(lemons.CheckAnyWorsened());
  if (!of_lemons.empty()) outside = "lemons";
  // They raise every rate alike.
  const double with_lemons = rate > 0 ? 1 + lemons.InterruptionsPerSecond(work_s) / rate : 1;
  processes.insert(processes.end(), of_lemons.begin(), of_lemons.end());
  FaultSetup setup = std::move(kinds).Finish(hardware, sim::MakeRandomFaults(std::move(processes)));
  if (rate > 0)
    setup.rates = {.mtbf_s = 1 / (rate * with_lemons), .detection_s = detection_rate / rate};
  if (memoryless_rate > 0) setup.memoryless_mtbf_s = 1 / memoryless_rate;
  if (long_term_rate > 0) setup.rate_over_long_term = rate / long_term_rate;
  if (rate > 0) setup.crowding = crowded_rate / rate;
  setup.expected_faults = faults;
  setup.lemons = lemons.count();
  setup.lemon_share = lemons.ShareInService(work_s);
  setup.outside_closed_forms = outside;
  return setup;
}

}  // namespace goodputsim::scenarios
