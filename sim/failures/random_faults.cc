#include "sim/failures/random_faults.h"

#include <algorithm>
#include <boost/random/discrete_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <functional>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "sim/base/random.h"
#include "sim/failures/divisor.h"
#include "sim/failures/tournament.h"

namespace goodputsim::sim {
namespace {

[[gnu::noinline]] int64_t DrawBelow(int64_t count, RandomStream& stream) {
  return boost::random::uniform_int_distribution<int64_t>(0, count - 1)(stream);
}

// DrawBelow for one count, without its two divisions: each outcome has as many of the 2^32 draws.
class UnitChoice {
 public:
  explicit UnitChoice(int64_t count)
      : count_(count), draws_each_(std::max<int64_t>(1, kDraws / count)) {}

  int64_t operator()(RandomStream& stream) const {
    if (count_ == 1) return 0;
    if (count_ >= kDraws) return DrawBelow(count_, stream);
    while (true) {
      if (const int64_t unit = stream() / draws_each_; unit < count_) return unit;
    }
  }

 private:
  static constexpr int64_t kDraws = int64_t{1} << 32;

  int64_t count_;
  Divisor draws_each_;
};

// A schedule's exposure runs at the mean rate.
FaultSource AtMeanRate(FaultSource source) {
  if (source.schedule)
    source.lifetime = source.lifetime.Stretched(1 / source.schedule->mean_factor());
  return source;
}

// A source, with what all its replications share.
struct PreparedSource {
  explicit PreparedSource(FaultSource from)
      : source(AtMeanRate(std::move(from))),
        trigger(source.fleet_shape
                    ? TimeDistribution(TimeDistribution::Family::kWeibull,
                                       1 / source.BurstsPerSecond(), *source.fleet_shape)
                    : source.lifetime.Stretched(source.MeanBurstSize())),
        first_failures(trigger, source.new_hardware),
        mean_gap_s(1 / source.BurstsPerSecond()),
        has_bursts(source.MeanBurstSize() > 1),
        burst_choice(source.burst_weights),
        unit_choice(source.units),
        is_plain(trigger.family() == TimeDistribution::Family::kExponential && !has_bursts &&
                 !source.schedule && source.notice == RunDuration() &&
                 source.units == source.parts && source.part_numbers.empty()) {}

  FaultSource source;
  TimeDistribution trigger;  // The time until one unit, or the fleet, sets off its next burst.
  FirstFailureTimes first_failures;
  double mean_gap_s;
  bool has_bursts;
  boost::random::discrete_distribution<size_t> burst_choice;
  UnitChoice unit_choice;
  bool is_plain;  // Its parts fail one by one, unannounced and at a constant rate.
};

// The faults of one source in one replication.
class SourceProcess {
 public:
  [[gnu::flatten]] SourceProcess(const PreparedSource& prepared, uint64_t seed,
                                 uint64_t replication)
      : prepared_(prepared), source_(prepared.source) {
    const auto streams = MakeRandomStreams<2>(seed, source_.name, 2 * replication);
    times_ = streams[0];
    repairs_ = streams[1];
    if (prepared_.is_plain) {
      next_time_ = DrawGap(times_);
      DrawAhead();
      return;
    }
    if (source_.schedule) {
      RandomStream starts = MakeRandomStream(seed, "schedule start", replication);
      const double share = boost::random::uniform_real_distribution<double>()(starts);
      start_s_ = source_.schedule_start_s.value_or(share * source_.schedule->cycle_s());
      start_exposure_s_ = source_.schedule->ExposureSecondsBy(start_s_);
    }
    if (!memoryless()) StartRenewals();
    BeginBurst();
  }

  RunDuration next_time() const { return next_time_; }

  void Take(Fault& fault) {
    fault.time = next_time_;
    fault.kind = source_.kind;
    if (!prepared_.is_plain) return TakeFromBurst(fault);
    fault.part = static_cast<int32_t>(unit_);
    next_time_ = time_;
    DrawAhead();
    fault.repair = OnFaultClock(source_.repair.Draw(repairs_));
  }

 private:
  using Renewal = std::pair<RunDuration, int64_t>;  // When which unit fails next.

  bool memoryless() const {
    return prepared_.trigger.family() == TimeDistribution::Family::kExponential;
  }

  RunDuration DrawGap(RandomStream& times) const {
    return OnFaultClock(prepared_.mean_gap_s * DrawUnitExponential(times));
  }

  // The time after the next is known early, so that the merge never waits for a draw.
  void DrawAhead() {
    unit_ = prepared_.unit_choice(times_);
    time_ = next_time_ + DrawGap(times_);
  }

  [[gnu::noinline]] void TakeFromBurst(Fault& fault) {
    if (next_time_.never()) return;
    fault.repair = repair_;
    fault.part = static_cast<int32_t>(
        source_.units == source_.parts ? unit_ : unit_ * source_.parts / source_.units);
    if (!source_.part_numbers.empty()) fault.part = source_.part_numbers[fault.part];
    if (--burst_left_ > 0) {
      unit_ = (unit_ + burst_stride_) % source_.units;
    } else {
      BeginBurst();
    }
  }

  void BeginBurst() {
    if (memoryless()) {
      time_ += DrawGap(times_);
      unit_ = prepared_.unit_choice(times_);
    } else {
      TakeEarliestRenewal();
      if (source_.fleet_shape) unit_ = prepared_.unit_choice(times_);
    }
    const double repair_s = source_.repair.Draw(repairs_);
    if (source_.schedule && !time_.never()) {
      FollowSchedule(*source_.schedule, repair_s);
    } else {
      strike_ = time_;
      repair_ = OnFaultClock(repair_s);
    }
    next_time_ = strike_.never() ? strike_ : strike_ - source_.notice;
    if (!prepared_.has_bursts) return;
    burst_left_ = std::min(source_.burst_sizes[prepared_.burst_choice(times_)], source_.units);
    // size x stride <= units, so a burst cannot hit a unit twice.
    burst_stride_ = source_.burst_adjacent ? 1 : 1 + DrawBelow(source_.units / burst_left_, times_);
  }

  void FollowSchedule(const RateSchedule& schedule, double repair_s) {
    const RateSchedule::Moment moment = schedule.MomentOf(start_exposure_s_ + time_.seconds());
    strike_ = std::max(strike_, OnFaultClock(std::max(0.0, moment.time_s - start_s_)));
    repair_ = OnFaultClock(moment.repair_s.value_or(repair_s * moment.repair_factor));
  }

  // First failures visit each unit once, by a coprime stride: 3 over 5 units gives 0, 3, 1, 4, 2.
  void StartRenewals() {
    untouched_ = source_.fleet_shape ? 1 : source_.units;
    first_.second = DrawBelow(source_.units, times_);
    do {
      walk_stride_ = 1 + DrawBelow(source_.units, times_);
    } while (std::gcd(walk_stride_, source_.units) != 1);
    DrawFirstFailure();
  }

  void DrawFirstFailure() {
    if (untouched_ == 0) {
      first_.first = RunDuration::Never();
      return;
    }
    hazard_ += DrawUnitExponential(times_) / static_cast<double>(untouched_--);
    first_ = {OnFaultClock(prepared_.first_failures.SecondsAt(hazard_)),
              (first_.second + walk_stride_) % source_.units};
  }

  void TakeEarliestRenewal() {
    if (renewals_.empty() || first_.first <= renewals_.top().first) {
      std::tie(time_, unit_) = first_;
      DrawFirstFailure();
    } else {
      std::tie(time_, unit_) = renewals_.top();
      renewals_.pop();
    }
    renewals_.emplace(time_ + OnFaultClock(prepared_.trigger.Draw(times_)), unit_);
  }

  const PreparedSource& prepared_;
  const FaultSource& source_;
  RandomStream times_;
  RandomStream repairs_;
  RunDuration next_time_;

  // Of the next burst, and under a schedule its exposure. For a plain source, of the one after.
  RunDuration time_;
  RunDuration strike_;
  RunDuration repair_;
  int64_t unit_ = 0;
  int64_t burst_left_ = 0;
  int64_t burst_stride_ = 1;

  double start_s_ = 0;
  double start_exposure_s_ = 0;

  int64_t untouched_ = 0;
  int64_t walk_stride_ = 1;
  double hazard_ = 0;
  Renewal first_;
  std::priority_queue<Renewal, std::vector<Renewal>, std::greater<>> renewals_;
};

class MergedSources final : public FaultStream {
 public:
  MergedSources(const std::vector<PreparedSource>& sources, uint64_t seed, uint64_t replication) {
    processes_.reserve(sources.size());
    for (const PreparedSource& source : sources) processes_.emplace_back(source, seed, replication);
    if (sources.empty() || sources.size() > Tournament::kMostEntries) return;
    tournament_.emplace(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) tournament_->Set(i, processes_[i].next_time());
  }

 private:
  [[gnu::flatten]] void Fill(std::span<Fault> faults) override {
    if (!tournament_) return FillByScanning(faults);
    for (Fault& fault : faults) {
      const size_t source = tournament_->winner();
      SourceProcess& process = processes_[source];
      process.Take(fault);
      tournament_->Set(source, process.next_time());
    }
  }

  [[gnu::noinline]] void FillByScanning(std::span<Fault> faults) {
    if (processes_.empty()) return;
    for (Fault& fault : faults) {
      std::ranges::min_element(processes_, {}, &SourceProcess::next_time)->Take(fault);
    }
  }

  std::vector<SourceProcess> processes_;
  std::optional<Tournament> tournament_;
};

class RandomFaults final : public FaultModel {
 public:
  explicit RandomFaults(std::vector<FaultSource> sources) {
    sources_.reserve(sources.size());
    for (FaultSource& source : sources) sources_.emplace_back(std::move(source));
  }

  std::unique_ptr<FaultStream> Open(uint64_t seed, uint64_t replication) const override {
    return std::make_unique<MergedSources>(sources_, seed, replication);
  }
  bool is_random() const override { return !sources_.empty(); }

 private:
  std::vector<PreparedSource> sources_;
};

}  // namespace

double FaultSource::MeanBurstSize() const {
  double failed = 0;
  double weight = 0;
  for (size_t i = 0; i < burst_sizes.size(); ++i) {
    failed += burst_weights[i] * static_cast<double>(std::min(burst_sizes[i], units));
    weight += burst_weights[i];
  }
  return failed / weight;
}

std::unique_ptr<FaultModel> MakeRandomFaults(std::vector<FaultSource> sources) {
  return std::make_unique<RandomFaults>(std::move(sources));
}

}  // namespace goodputsim::sim
