#include "workloads/neighbours/contention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "sim/base/hash.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "workloads/neighbours/joint_traffic.h"

namespace goodputsim::workloads {
namespace {

constexpr int kLongestHorizon = 256;
constexpr Horizon kPlainHorizon = {32, kLongestHorizon, 0.0002, 20'000'000};
constexpr Horizon kUsualHorizon = {3, kLongestHorizon, 0.004};
// Work, as in NeighbourTally. A simulation may take a share of the allowance, within bounds.
constexpr int64_t kFirstAllowance = 3'000'000;
constexpr int64_t kAllowanceOfACall = 6'000;
constexpr int64_t kShareOfAllowance = 4;
constexpr int64_t kLeastRation = 6'000;
// A simulation that costs less than this is always thorough.
constexpr int64_t kLeastSpare = 500;
// These are shares of a step. Jobs that cannot delay one another by so much are not in contact.
constexpr double kLeastDelay = 0.002;
// A delay below this is the rounding of the clock.
constexpr double kRoundedDelay = 1e-7;

// A set of tenants, ready to run.
struct JointRun {
  std::vector<int> members;  // In an order that follows from their programs.
  std::vector<bool> asked = {};
  std::vector<const PlacedStep*> steps = {};
  sim::Traffic traffic = {};
  uint64_t content = 0;
  MeanSteps means = {};

  size_t PlaceOf(int tenant) const { return std::ranges::find(members, tenant) - members.begin(); }
};

JointRun Gather(std::vector<int> members, std::span<const Tenant> tenants,
                const PlacedStep& background, bool folds) {
  std::ranges::stable_sort(members, {}, [&](int one) { return tenants[one].step->programs_hash; });
  JointRun run = {members, std::vector<bool>(members.size())};
  for (const int member : members) run.steps.push_back(tenants[member].step);
  run.traffic = JoinTraffic(run.steps, background, folds);
  return run;
}

// Periods that are nearly the same must match closely, since they decide how fast phases drift.
uint64_t HashContent(const JointRun& run, std::span<const Tenant> tenants) {
  constexpr double kNearlySame = 0.02;
  constexpr double kSameDrift = 2e-5;
  uint64_t hash = HashTraffic(run.traffic);
  for (size_t at = 0; at < run.members.size(); ++at) {
    hash = StableHash(hash, run.steps[at]->programs_hash, run.asked[at]);
    for (const int other : std::span(run.members).first(at)) {
      const double apart = tenants[run.members[at]].alone_s / tenants[other].alone_s - 1;
      if (std::abs(apart) < kNearlySame) hash = StableHash(hash, std::llround(apart / kSameDrift));
    }
  }
  return hash;
}

double DelayOf(const JointRun& run, size_t at, std::span<const Tenant> tenants) {
  const double delay = run.means.seconds[at] / tenants[run.members[at]].alone_s - 1;
  return delay < kRoundedDelay ? 0 : delay;
}

double PairDelaysOutside(std::span<const int> set, std::span<const Influence> influences) {
  double delay = 0;
  for (const Influence& one : influences) {
    if (!std::ranges::binary_search(set, one.from)) delay += one.pair_delay;
  }
  return delay;
}

}  // namespace

Contention::Contention(const PlacedStep& background, const NeighbourOptions& options,
                       NeighbourTally& tally)
    : background_(background),
      folds_(options.execution.fold),
      threads_(options.threads),
      tally_(tally),
      allowance_(kFirstAllowance),
      spare_(options.spare_work) {}

absl::StatusOr<std::vector<double>> Contention::Slowdowns(std::span<const Tenant> tenants) {
  const std::vector<Contact> contacts =
      FindContacts(tenants, background_, folds_ ? kLeastDelay : 0);
  if (contacts.empty()) return std::vector<double>(tenants.size(), 1);
  if (!folds_) return AllTogether(tenants);
  allowance_ = std::clamp<int64_t>(allowance_ + kAllowanceOfACall, 0, kFirstAllowance);
  ASSIGN_OR_RETURN(const Influences influences, SimulatePairs(contacts, tenants));

  std::vector<Question> questions;
  std::vector<Question> open;
  std::vector<std::vector<int>> sets;
  for (int tenant = 0; tenant < std::ssize(tenants); ++tenant) {
    const Question& question =
        questions.emplace_back(Question{tenant, NeighbourhoodOf(tenant, influences, spare_ > 0)});
    if (question.set.size() == 1 || answers_.contains(KeyOf(question, tenants))) continue;
    open.push_back(question);
    sets.push_back(question.set);
  }
  sets = ShareSimulations(tenants.size(), std::move(sets));
  for (size_t one = 0; one < open.size(); ++one) open[one].set = std::move(sets[one]);
  ASSIGN_OR_RETURN(const std::vector<double> delays, Simulate(open, tenants));
  for (size_t one = 0; one < open.size(); ++one) {
    // What the jobs beyond its neighbourhood did is taken out again, since they come and go.
    const auto& [tenant, own] = questions[open[one].tenant];
    answers_[KeyOf(questions[tenant], tenants)] =
        delays[one] + PairDelaysOutside(open[one].set, influences[tenant]) -
        PairDelaysOutside(own, influences[tenant]);
  }

  std::vector<double> slowdowns;
  for (const Question& question : questions) {
    const double delay = (question.set.size() == 1 ? 0 : answers_.at(KeyOf(question, tenants))) +
                         PairDelaysOutside(question.set, influences[question.tenant]);
    slowdowns.push_back(delay < kRoundedDelay ? 1 : 1 + delay);
  }
  return slowdowns;
}

bool Contention::is_short_of_work() const { return allowance_ < kFirstAllowance / 4; }

Contention::Key Contention::KeyOf(const Question& question, std::span<const Tenant> tenants) {
  Key key = {tenants[question.tenant].number, question.set};
  for (int& member : key.second) member = tenants[member].number;
  return key;
}

absl::StatusOr<std::vector<double>> Contention::AllTogether(std::span<const Tenant> tenants) {
  std::vector<int> all(tenants.size());
  std::iota(all.begin(), all.end(), 0);
  JointRun run = Gather(all, tenants, background_, /*folds=*/false);
  ASSIGN_OR_RETURN(run.means, RunSideBySide(run.steps, run.traffic, kPlainHorizon));
  Count(run.means);
  std::vector<double> slowdowns;
  for (const int tenant : all) slowdowns.push_back(1 + DelayOf(run, run.PlaceOf(tenant), tenants));
  return slowdowns;
}

absl::StatusOr<Contention::Influences> Contention::SimulatePairs(std::span<const Contact> contacts,
                                                                 std::span<const Tenant> tenants) {
  std::vector<Question> open;
  for (const auto& [ends, effects] : contacts) {
    for (const int tenant : ends) {
      Question question = {tenant, {ends[0], ends[1]}};
      if (!answers_.contains(KeyOf(question, tenants))) open.push_back(std::move(question));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<double> delays, Simulate(open, tenants));
  for (size_t one = 0; one < open.size(); ++one) answers_[KeyOf(open[one], tenants)] = delays[one];
  Influences influences(tenants.size());
  for (const auto& [ends, effects] : contacts) {
    for (const int end : {0, 1}) {
      const double delay = answers_.at(KeyOf({ends[end], {ends[0], ends[1]}}, tenants));
      influences[ends[end]].push_back({ends[1 - end], effects[end], delay});
    }
  }
  return influences;
}

absl::StatusOr<std::vector<double>> Contention::Simulate(std::span<const Question> questions,
                                                         std::span<const Tenant> tenants) {
  std::map<std::vector<int>, JointRun> runs;
  for (const auto& [tenant, set] : questions) {
    if (!runs.contains(set)) runs.emplace(set, Gather(set, tenants, background_, /*folds=*/true));
    JointRun& run = runs.at(set);
    run.asked[run.PlaceOf(tenant)] = true;
  }
  std::vector<JointRun*> unknown;
  absl::flat_hash_set<uint64_t> contents;
  for (auto& [set, run] : runs) {
    run.content = HashContent(run, tenants);
    if (!by_content_.contains(run.content) && contents.insert(run.content).second)
      unknown.push_back(&run);
  }
  Horizon horizon = kUsualHorizon;
  const int64_t shares = std::max<int64_t>(kShareOfAllowance, std::ssize(unknown));
  horizon.most_work = std::max(kLeastRation, allowance_ / shares);
  horizon.spare_work = std::max(kLeastSpare, spare_ / (2 * shares));
  RETURN_IF_ERROR(TryParallelFor(unknown.size(), threads_, [&](size_t task) -> absl::Status {
    JointRun& run = *unknown[task];
    ASSIGN_OR_RETURN(run.means, RunSideBySide(run.steps, run.traffic, horizon, run.asked));
    return absl::OkStatus();
  }));
  for (JointRun* run : unknown) {
    const auto is_rough = [&](int member) { return tenants[member].is_rough; };
    if (std::ranges::any_of(run->members, is_rough)) run->means.settled = false;
    Count(run->means);
    std::vector<double>& delays = by_content_[run->content];
    for (size_t at = 0; at < run->members.size(); ++at)
      delays.push_back(DelayOf(*run, at, tenants));
  }
  std::vector<double> delays;
  for (const auto& [tenant, set] : questions) {
    const JointRun& run = runs.at(set);
    delays.push_back(by_content_.at(run.content)[run.PlaceOf(tenant)]);
  }
  return delays;
}

void Contention::Count(const MeanSteps& means) {
  ++tally_.neighbourhoods;
  tally_.unsettled += means.settled ? 0 : 1;
  tally_.work += means.work;
  allowance_ -= means.work;
  spare_ -= means.work;
}

}  // namespace goodputsim::workloads
