#include "scenarios/simulate/run/lemons.h"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/random.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<Lemons> Lemons::Of(const schema::Scenario& scenario, int nodes) {
  Lemons lemons(scenario, nodes);
  const schema::Lemons& keys = scenario.failures().lemons();
  if (keys.share() == 0 || keys.rate_factor() == 1) return lemons;
  const auto count = static_cast<int>(std::lround(keys.share() * nodes));
  if (count == 0) {
    return BadInput("failures.lemons.share", "that is no whole node among the job's ",
                    FormatCount(nodes), ". Use at least ", FormatPercent(1.0 / nodes), ", or 0.");
  }
  std::vector<int32_t>& positions = lemons.positions_;
  positions.resize(nodes);
  std::iota(positions.begin(), positions.end(), 0);
  RandomStream stream = MakeRandomStream(scenario.seed(), "lemons", 0);
  for (int i = 0; i < count; ++i) {
    std::swap(positions[i],
              positions[boost::random::uniform_int_distribution<int>(i, nodes - 1)(stream)]);
  }
  positions.resize(count);
  return lemons;
}

bool Lemons::Worsen(const sim::FaultKind& kind, int per_node) const {
  return !positions_.empty() && per_node > 0 && !sim::IsAnnounced(kind.effect);
}

sim::FaultSource Lemons::ExtraFaults(const sim::FaultSource& sound, const sim::FaultKind& kind,
                                     int per_node, double rate_factor) {
  const double times = scenario_->failures().lemons().rate_factor();
  sim::FaultSource extra;
  extra.name = sound.name + " on lemons";
  for (const int position : positions_) {
    for (int part = 0; part < per_node; ++part)
      extra.part_numbers.push_back(position * per_node + part);
  }
  extra.parts = count() * per_node;
  extra.units = sound.units / nodes_ * count();
  extra.lifetime = {sim::TimeDistribution::Family::kExponential,
                    sound.lifetime.mean_s() / (times - 1)};
  extra.repair = sound.repair;
  extra.schedule = sound.schedule;
  extra.schedule_start_s = sound.schedule_start_s;
  any_worsened_ = true;
  if (!sim::Degrades(kind.effect)) {
    const double rate = rate_factor * extra.BurstsPerSecond() / count();
    rate_ += rate;
    repair_load_ += rate * extra.repair.mean_s();
  }
  return extra;
}

absl::Status Lemons::CheckAnyWorsened() const {
  if (positions_.empty() || any_worsened_) return absl::OkStatus();
  return BadInput("failures.lemons",
                  "no source is an unannounced fault of an accelerator, a NIC or a node. Add one, "
                  "or remove it.");
}

double Lemons::ShareInService(double work_s) const {
  if (rate_ == 0) return 1;
  double rate = rate_ / (1 + repair_load_);
  const schema::Quarantine& quarantine = scenario_->recovery().quarantine();
  const auto after = static_cast<double>(quarantine.after());
  if (after > 0 && work_s > 0 &&
      (!quarantine.has_within() || rate * quarantine.within() >= after - 1)) {
    rate = std::min(rate, after / work_s);
  }
  return rate / rate_;
}

}  // namespace goodputsim::scenarios
