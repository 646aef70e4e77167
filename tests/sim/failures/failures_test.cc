#include <gtest/gtest.h>

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "sim/failures/divisor.h"
#include "sim/failures/random_faults.h"
#include "sim/failures/recorded_faults.h"

namespace goodputsim::sim {
namespace {

using Family = TimeDistribution::Family;

std::vector<Fault> FaultsUntil(const FaultModel& model, double seconds, uint64_t replication = 0) {
  std::vector<Fault> faults;
  const std::unique_ptr<FaultStream> stream = model.Open(1, replication);
  for (Fault fault = stream->Next(); fault.time.seconds() < seconds; fault = stream->Next()) {
    if (!faults.empty()) {
      EXPECT_GE(fault.time, faults.back().time);
    }
    faults.push_back(fault);
  }
  return faults;
}

FaultSource SourceOf(int parts, TimeDistribution lifetime) {
  FaultSource source;
  source.name = "part";
  source.parts = parts;
  source.units = parts;
  source.lifetime = lifetime;
  return source;
}

const TimeDistribution kLifetimes[] = {
    {Family::kExponential, 1000},  {Family::kWeibull, 1000, 0.6},   {Family::kWeibull, 1000, 3},
    {Family::kLognormal, 1000, 1}, {Family::kLognormal, 1000, 0.1}, {Family::kFixed, 1000}};

TEST(TimeDistribution, HasTheMeanThatItWasGiven) {
  for (const TimeDistribution& distribution : kLifetimes) {
    RandomStream stream = MakeRandomStream(1, "mean", 0);
    double sum = 0;
    for (int i = 0; i < 50'000; ++i) sum += distribution.Draw(stream);
    EXPECT_NEAR(sum / 50'000, 1000, 30);
  }
}

TEST(RateSchedule, FollowsItsWorkedExample) {
  const RateSchedule schedule({{3, 1}, {1, 5}});
  EXPECT_DOUBLE_EQ(schedule.mean_factor(), 2);
  EXPECT_DOUBLE_EQ(schedule.ExposureSecondsBy(3), 1.5);
  EXPECT_DOUBLE_EQ(schedule.MomentOf(2.75).time_s, 3.5);
  EXPECT_DOUBLE_EQ(schedule.MomentOf(6.75).time_s, 7.5);
  EXPECT_DOUBLE_EQ(schedule.MeanFactor(3, 2), 3);
  EXPECT_DOUBLE_EQ(schedule.FactorAtFaults(0, 4), (3.0 * 1 + 5 * 5) / 8);
}

TEST(RandomFaults, FollowTheirScheduleWithAnyLifetime) {
  for (const TimeDistribution& lifetime : kLifetimes) {
    FaultSource source = SourceOf(10'000, lifetime);
    source.repair = {Family::kFixed, 10};
    source.schedule = RateSchedule({{100, 0}, {200, 1, 3}, {100, 4, 1, 450}});
    source.schedule_start_s = 50;
    std::map<int, int> counts;
    for (const Fault& fault : FaultsUntil(*MakeRandomFaults({source}), 800)) {
      const double at_s = std::fmod(fault.time.seconds() + 50, 400);
      ++counts[at_s < 100 ? 0 : at_s < 300 ? 1 : 2];
      EXPECT_NEAR(fault.repair.seconds(), at_s < 300 ? 30 : 450 - at_s, 1e-5);
    }
    // Two cycles, at 10 faults a second times the factor.
    EXPECT_EQ(counts[0], 0);
    EXPECT_NEAR(counts[1], 4000, 4 * std::sqrt(2 * 4000));
    EXPECT_NEAR(counts[2], 8000, 4 * std::sqrt(2 * 8000));
  }
}

TEST(RandomFaults, ARandomStartMeetsEachPeriodByItsLength) {
  FaultSource source = SourceOf(1, {Family::kExponential, 0.1});
  source.schedule = RateSchedule({{300, 0}, {100, 1}});
  source.schedule_start_s.reset();
  const std::unique_ptr<FaultModel> model = MakeRandomFaults({source});
  int busy = 0;
  for (int replication = 0; replication < 1000; ++replication)
    busy += FaultsUntil(*model, 1, replication).empty() ? 0 : 1;
  EXPECT_NEAR(busy, 250, 4 * std::sqrt(1000 * 0.25 * 0.75));
}

// In the steady state a renewal process has the rate 1 / mean from the very start.
TEST(RandomFaults, MixedAgesFailAtTheMeanRateInAnyWindow) {
  for (const TimeDistribution& lifetime : kLifetimes) {
    for (const double window_s : {1.0, 300.0, 4000.0}) {
      const auto parts = static_cast<int>(1e7 / window_s);
      const auto faults = FaultsUntil(*MakeRandomFaults({SourceOf(parts, lifetime)}), window_s);
      EXPECT_NEAR(faults.size(), 10'000, 600) << window_s;
    }
  }
}

TEST(RandomFaults, NewHardwareFollowsItsOwnDistribution) {
  FaultSource source = SourceOf(20'000, {Family::kWeibull, 2000, 0.5});  // The scale is 1,000 s.
  source.new_hardware = true;
  std::set<int> failed;
  for (const Fault& fault : FaultsUntil(*MakeRandomFaults({source}), 10)) failed.insert(fault.part);
  EXPECT_NEAR(failed.size(), 20'000 * (1 - std::exp(-0.1)), 170);
}

TEST(RandomFaults, AFixedScheduleStrikesEveryPartOnceInEachPeriod) {
  std::map<int, int> strikes;
  for (const Fault& fault :
       FaultsUntil(*MakeRandomFaults({SourceOf(12, {Family::kFixed, 100})}), 300)) {
    ++strikes[fault.part];
  }
  ASSERT_EQ(strikes.size(), 12);
  for (const auto& [part, count] : strikes) EXPECT_EQ(count, 3);
}

TEST(RandomFaults, BurstsKeepEachPartsRateAndStrikeDifferentParts) {
  FaultSource source = SourceOf(10, {Family::kExponential, 1000});
  source.burst_sizes = {1, 4};
  source.burst_weights = {2, 1};
  std::map<RunDuration, std::set<int>> bursts;
  const auto faults = FaultsUntil(*MakeRandomFaults({source}), 1e6);
  for (const Fault& fault : faults) EXPECT_TRUE(bursts[fault.time].insert(fault.part).second);
  EXPECT_NEAR(faults.size(), 10'000, 700);
  EXPECT_NEAR(bursts.size(), 5'000, 300);
}

TEST(RandomFaults, WavesKeepTheRateAndSpreadTheGaps) {
  FaultSource source = SourceOf(100, {Family::kExponential, 1000});
  source.fleet_shape = 0.5;
  const auto faults = FaultsUntil(*MakeRandomFaults({source}), 2e5);
  EXPECT_NEAR(faults.size(), 20'000, 1'300);
  // The scale is 5 s, and 1 - 1/e of a Weibull's draws lie below its scale.
  double short_gaps = 0;
  for (size_t i = 1; i < faults.size(); ++i)
    short_gaps += (faults[i].time - faults[i - 1].time).seconds() < 5 ? 1 : 0;
  EXPECT_NEAR(short_gaps / static_cast<double>(faults.size()), 1 - std::exp(-1), 0.015);
}

TEST(RandomFaults, ASourceIsUnmovedByOthersAndByItsRepairs) {
  FaultSource source = SourceOf(8, {Family::kExponential, 1000});
  const auto alone = FaultsUntil(*MakeRandomFaults({source}), 1e4);
  FaultSource other = source;
  other.name = "other";
  other.kind = 1;
  source.repair = {Family::kLognormal, 5, 1};
  auto together = FaultsUntil(*MakeRandomFaults({other, source}), 1e4);
  std::erase_if(together, [](const Fault& fault) { return fault.kind == 1; });
  for (Fault& fault : together) fault.repair = RunDuration();
  EXPECT_EQ(together, alone);
}

// Each source's faults by the library's own distributions, one source after the other, then sorted.
// Gaps of microseconds make many ties. Past 512 sources the merge is a plain scan.
TEST(RandomFaults, AreTheSortedDrawsOfTheirSources) {
  const auto rounded = [](double seconds) {
    return RunDuration::FromTicks(1000 * std::llround(seconds * 1e6));
  };
  for (const int count : {1, 2, 7, 512, 513}) {
    const double window_s = 1e-2 / count;
    std::vector<FaultSource> sources;
    std::vector<Fault> expected;
    for (int kind = 0; kind < count; ++kind) {
      const int parts = kind % 3 == 2 ? 1'500'000'000 : 1 + 1000 * kind;
      FaultSource& source =
          sources.emplace_back(SourceOf(parts, {Family::kExponential, 1e-5 * parts}));
      source.name = std::to_string(kind);
      source.kind = kind;
      source.repair = {Family::kExponential, 3};
      source.notice = RunDuration::FromTicks(kind % 2 == 0 ? 0 : 5000);
      RandomStream times = MakeRandomStream(1, source.name, 0);
      RandomStream repairs = MakeRandomStream(1, source.name, 1);
      boost::random::exponential_distribution<double> exponential;
      for (RunDuration time = RunDuration() - source.notice;;) {
        time += rounded(1e-5 * exponential(times));
        if (time.seconds() >= window_s) break;
        const int part = boost::random::uniform_int_distribution<int>(0, parts - 1)(times);
        expected.push_back({time, rounded(3 * exponential(repairs)), kind, part});
      }
    }
    std::ranges::stable_sort(expected, {}, &Fault::time);
    EXPECT_EQ(FaultsUntil(*MakeRandomFaults(sources), window_s), expected) << count;
  }
}

TEST(Divisor, DividesExactlyAtTheEdges) {
  for (const uint64_t divisor : {1U, 2U, 3U, 7U, 8U, 641U, 65'537U, 1U << 31, UINT32_MAX}) {
    const uint64_t last_multiple = UINT32_MAX / divisor * divisor;
    for (const uint64_t number : {uint64_t{0}, divisor - 1, divisor, last_multiple - 1,
                                  last_multiple, uint64_t{UINT32_MAX}}) {
      EXPECT_EQ(static_cast<uint32_t>(number) / Divisor(divisor), number / divisor);
    }
  }
}

TEST(RandomFaults, LifetimesBeyondTheClockNeverEnd) {
  for (const Family family : {Family::kExponential, Family::kWeibull, Family::kLognormal}) {
    EXPECT_TRUE(
        MakeRandomFaults({SourceOf(1, {family, 1e18, 0.7})})->Open(1, 0)->Next().time.never());
  }
}

// Node n fails at 10 n + 5, and a switch at 50.
FaultRecord TenNodes() {
  FaultRecord record = {{}, {1, 0}, 10, RunDuration::Seconds(100)};
  for (int node = 0; node < 10; ++node)
    record.faults.push_back({RunDuration::Seconds(10 * node + 5), {}, 0, node});
  record.faults.push_back({RunDuration::Seconds(50), {}, 1, 0});
  return record;
}

TEST(RecordedFaults, EveryNodeOfAJobOfAnySizeGetsOneNodesFaults) {
  for (const int nodes : {1, 4, 10, 25, 30}) {
    const auto model = MakeRecordedFaults(TenNodes(), nodes);
    EXPECT_EQ(model->is_random(), nodes != 10);
    for (uint64_t replication = 0; replication < 5; ++replication) {
      const auto faults = FaultsUntil(*model, 100, replication);
      std::set<int> struck;
      for (const Fault& fault : faults) struck.insert(fault.kind == 0 ? fault.part : -1);
      EXPECT_EQ(faults.size(), nodes + 1);
      EXPECT_EQ(struck.size(), nodes + 1);
      EXPECT_EQ(*struck.rbegin(), nodes - 1);
      EXPECT_EQ(FaultsUntil(*model, 1e6, replication), faults);
    }
  }
}

TEST(RecordedFaults, RepeatOnRequest) {
  FaultRecord record = TenNodes();
  record.repeat = true;
  EXPECT_EQ(FaultsUntil(*MakeRecordedFaults(record, 25), 300).size(), 3 * 26);
  record.faults.clear();
  EXPECT_TRUE(FaultsUntil(*MakeRecordedFaults(record, 25), 300).empty());
}

}  // namespace
}  // namespace goodputsim::sim
