#include "sim/gangs/gang_executor.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "sim/gangs/bundle_queues.h"
#include "sim/gangs/gang_program.h"

namespace goodputsim::sim {
namespace {

class GangExecutor {
 public:
  GangExecutor(const Workload& workload, const Usage& usage, const Gangs& gangs,
               const BundledTraffic& bundled, bool sketch)
      : workload_(workload),
        usage_(usage),
        gangs_(gangs),
        bundled_(bundled),
        programs_(CompileForGangs(workload, usage, gangs, bundled)),
        queues_(workload, usage, gangs, bundled),
        sketch_(sketch) {
    for (const Gangs::Gang& gang : gangs.gangs) AddActor(gang);
    for (const Rank& rank : workload.ranks) ranks_ += rank.count;
    for (const Gangs::Gang& gang : gangs.gangs) AddFixedParts(gang);
  }

  std::optional<Outcome> Execute(const std::function<void(double)>& progress) {
    constexpr int64_t kOperationsPerReport = 1 << 13;
    constexpr double kRoomForWaits = 1.5;  // The step may yet prove longer than is known.
    int64_t next_report = kOperationsPerReport;
    for (int32_t gang = 0; gang < std::ssize(actors_); ++gang) Run(gang);
    do {
      for (std::vector<uint32_t>& woken = queues_.woken(); !woken.empty();) {
        int32_t waiter = std::exchange(queues_.queue(woken.back()).first_waiter, kNone);
        woken.pop_back();
        while (waiter != kNone) Run(std::exchange(waiter, actors_[waiter].next_waiter));
        if (operations_ < next_report) continue;
        next_report = operations_ + kOperationsPerReport;
        if (IsInDoubt(queues_.now(), kRoomForWaits)) return std::nullopt;
        progress(static_cast<double>(calls_made_) / calls_);
      }
    } while (queues_.Advance());
    return Finish();
  }

  Doubt::Verdict verdict() const { return verdict_; }

 private:
  using Kind = GangOperation::Kind;
  using Queue = BundleQueues::Queue;
  using Strands = BundleQueues::End::Strands;
  static constexpr int32_t kNone = BundleQueues::kNone;

  struct alignas(128) Actor {
    const GangOperation* next = nullptr;
    const GangOperation* end = nullptr;
    const Call* call = nullptr;
    double comm = 0;  // The transfers on the critical path to its latest rank.
    int32_t calls_left = 0;
    int32_t repeats_done = 0;
    int32_t program = 0;
    uint32_t first_row = 0;
    uint32_t pairs = 0;
    uint32_t first_port = 0;
    int32_t next_waiter = kNone;
    bool asleep = false;  // In the middle of `next`, after its work.
    uint32_t first_weight = 0;
    BundleQueues::Instance own = {};  // The last transfer on its own port.
  };

  void AddActor(const Gangs::Gang& gang);
  void Run(int32_t index);
  template <size_t kPairs>
  void RunWith(int32_t index);
  bool EnterNextBlock(Actor& actor);
  // These two return false if the gang cannot go on. `latest` is its latest clock.
  template <size_t kPairs>
  bool Post(int32_t index, Lanes<kPairs> lanes, double latest);
  template <size_t kPairs>
  bool Wait(int32_t index, Lanes<kPairs> lanes, double latest);
  void Tally(const Waited& waited, Activity before, Activity during) {
    waited_[Index(before)] += waited.before;
    waited_[Index(during)] += waited.during;
  }
  std::span<const uint32_t> StrandsOf(int32_t index, uint32_t port) const {
    return {&gangs_.strands[gangs_.ports[port].first_strand], gangs_.gangs[index].lanes.size()};
  }
  Lanes<0> LanesOf(const Actor& actor) {
    return {&rows_[actor.first_row], &weights_[actor.first_weight], actor.pairs};
  }
  void AddFixedParts(const Gangs::Gang& gang);
  // The step takes at least `least_ticks`, and at least as long as the mean rank works.
  bool IsInDoubt(double least_ticks, double room = 1) {
    const double work = std::accumulate(sums_.activity_s.begin(), sums_.activity_s.end(), 0.0);
    verdict_ = queues_.doubt().Judge(room * std::max(work, ranks_ * least_ticks), sketch_);
    return verdict_ != Doubt::Verdict::kSound;
  }
  std::optional<Outcome> Finish();

  const Workload& workload_;
  const Usage& usage_;
  const Gangs& gangs_;
  const BundledTraffic& bundled_;
  const std::vector<GangProgram> programs_;
  BundleQueues queues_;
  bool sketch_;
  std::vector<Actor> actors_;
  std::vector<LanePair> rows_;
  std::vector<LanePair> weights_;  // Neighbours with the same share them.
  std::array<LanePair, kActivityCount> waited_{};
  Outcome sums_;  // Over all ranks, in ticks.
  Doubt::Verdict verdict_ = Doubt::Verdict::kSound;
  double ranks_ = 0;
  int64_t operations_ = 0;
  int64_t calls_made_ = 0;
  double calls_ = 1;
};

void GangExecutor::AddActor(const Gangs::Gang& gang) {
  const Program& program = workload_.programs[gang.program];
  const std::vector<Call>& calls = program.streams.front();
  Actor& actor =
      actors_.emplace_back(Actor{.call = calls.data(),
                                 .calls_left = static_cast<int32_t>(calls.size()),
                                 .program = gang.program,
                                 .first_row = NextIndex(rows_),
                                 .pairs = static_cast<uint32_t>(PairsFor(gang.lanes.size())),
                                 .first_port = gang.first_port});
  calls_ += actor.calls_left;
  std::vector<LanePair> weights(actor.pairs);
  using enum Lanes<0>::Row;
  rows_.resize(rows_.size() + size_t{kRows} * actor.pairs);
  const Lanes<0> lanes(&rows_[actor.first_row], nullptr, actor.pairs);
  for (uint32_t lane = 0; lane < gang.lanes.size(); ++lane) {
    const Rank& rank = workload_.ranks[gangs_.ranks[gang.lanes.begin + lane]];
    SetLane(lanes.row(kSlowdown), lane, rank.slowdown);
    SetLane(lanes.row(kLoadedSlowdown), lane, rank.slowdown * rank.load);
    SetLane(weights.data(), lane, rank.count);
  }
  const auto same = [](LanePair one, LanePair other) {
    return one[0] == other[0] && one[1] == other[1];
  };
  if (weights_.size() < actor.pairs ||
      !std::ranges::equal(weights, std::span(weights_).last(actor.pairs), same))
    weights_.insert(weights_.end(), weights.begin(), weights.end());
  actor.first_weight = NextIndex(weights_) - actor.pairs;
}

inline bool GangExecutor::EnterNextBlock(Actor& actor) {
  for (; actor.calls_left > 0; --actor.calls_left, ++actor.call, ++calls_made_) {
    if (actor.repeats_done++ < actor.call->repeat) {
      const std::vector<GangOperation>& block = programs_[actor.program].blocks[actor.call->block];
      actor.next = block.data();
      actor.end = block.data() + block.size();
      operations_ += std::ssize(block);
      return true;
    }
    actor.repeats_done = 0;
  }
  return false;
}

template <size_t kPairs>
[[gnu::always_inline]] inline bool GangExecutor::Post(int32_t index, Lanes<kPairs> lanes,
                                                      double latest) {
  const Actor& actor = actors_[index];
  const uint32_t port = actor.first_port + actor.next->port;
  BundleQueues::End& end = queues_.end(port);
  if (end.receives_only) return ++end.posted > 0;
  Queue& queue = queues_.queue(end.bundle);
  if (end.posted == queue.opened) queues_.Open(end.bundle, actor.next->argument);
  BundleQueues::Instance& instance = queue.at(end.posted);
  if (instance.transfer != actor.next->argument) return false;
  if (latest > instance.ready) {
    instance.ready = latest;
    instance.comm = actor.comm;
  }
  LanePair* const ready = queue.ready(end.posted++);
  const LanePair* const time = lanes.row(lanes.kTime);
  if (end.strands == Strands::kOne) {
    *ready = LanePair{} + instance.ready;
  } else if (end.strands == Strands::kInOrder) {
    for (size_t i = 0; i < lanes.pairs(); ++i) ready[i] = Later(ready[i], time[i]);
  } else {
    size_t lane = 0;
    for (const uint32_t strand : StrandsOf(index, port))
      SetLane(ready, strand, std::max(LaneOf(ready, strand), LaneOf(time, lane++)));
  }
  if (--instance.missing == 0) queues_.Release(end.bundle);
  return true;
}

template <size_t kPairs>
[[gnu::always_inline]] inline bool GangExecutor::Wait(int32_t index, Lanes<kPairs> lanes,
                                                      double latest) {
  Actor& actor = actors_[index];
  const uint32_t port = actor.first_port + actor.next->port;
  const BundleQueues::End& end = queues_.end(port);
  const int32_t sequence = end.posted - actor.next->argument - 1;
  if (sequence < 0) return true;
  Queue& queue = queues_.queue(end.bundle);
  if (queue.finished <= sequence) {
    actor.next_waiter = std::exchange(queue.first_waiter, index);
    return false;
  }
  if (queue.at(sequence).finish > latest) actor.comm = queue.at(sequence).comm;
  const auto wait_for = [&](auto pair_of) {
    const LanePair* const ready = queue.ready(sequence);
    const LanePair* const finish = queue.finish(sequence);
    Tally(lanes.WaitFor([&](size_t i) { return pair_of(ready, i); },
                        [&](size_t i) { return pair_of(finish, i); }),
          end.receives_only ? Activity::kBubble : Activity::kStraggler, actor.next->activity);
  };
  if (end.strands == Strands::kOne) {
    wait_for([](const LanePair* times, size_t /*i*/) { return *times; });
  } else if (end.strands == Strands::kInOrder) {
    wait_for([](const LanePair* times, size_t i) { return times[i]; });
  } else {
    wait_for([strands = StrandsOf(index, port)](const LanePair* times, size_t i) {
      return LanePair{LaneOf(times, strands[2 * i]),
                      LaneOf(times, strands[std::min(2 * i + 1, strands.size() - 1)])};
    });
  }
  return true;
}

template <size_t kPairs>
void GangExecutor::RunWith(int32_t index) {
  Actor& actor = actors_[index];
  const Lanes<kPairs> lanes(&rows_[actor.first_row], &weights_[actor.first_weight], actor.pairs);
  if (actor.asleep) {
    if (!Wait(index, lanes, lanes.Do({}))) return;
    actor.asleep = false;
    ++actor.next;
  }
  while (actor.next != actor.end || EnterNextBlock(actor)) {
    for (; actor.next != actor.end; ++actor.next) {
      const GangOperation& operation = *actor.next;
      const double latest = lanes.Do(operation.work);
      if (operation.kind == Kind::kOwnPost) {
        BundleQueues::Instance& last = actor.own;
        last.comm = (last.finish > latest ? last.comm : actor.comm) + operation.ticks;
        last.finish = std::max(last.finish, latest) + operation.ticks;
        last.ready = latest;
      } else if (operation.kind == Kind::kOwnWait) {
        const BundleQueues::Instance last = actor.own;
        if (last.finish > latest) actor.comm = last.comm;
        Tally(lanes.WaitFor([&](size_t /*i*/) { return LanePair{} + last.ready; },
                            [&](size_t /*i*/) { return LanePair{} + last.finish; }),
              Activity::kStraggler, operation.activity);
      } else if (operation.kind == Kind::kPost) {
        if (!Post(index, lanes, latest)) return;
      } else if (operation.kind == Kind::kWait && !Wait(index, lanes, latest)) {
        actor.asleep = true;
        return;
      }
    }
  }
}

// A node's eight ranks are the usual gang, and one or two what folding leaves of it.
void GangExecutor::Run(int32_t index) {
  const uint32_t pairs = actors_[index].pairs;
  pairs == 1 ? RunWith<1>(index) : pairs == 4 ? RunWith<4>(index) : RunWith<0>(index);
}

// Adds what does not depend on when things happen.
void GangExecutor::AddFixedParts(const Gangs::Gang& gang) {
  Work pace;
  for (const uint32_t index : gang.lanes.Of(gangs_.ranks)) {
    const Rank& rank = workload_.ranks[index];
    pace.fixed += rank.count;
    pace.paced += rank.count * rank.slowdown;
    pace.loaded += rank.count * rank.slowdown * rank.load;
  }
  const GangProgram& program = programs_[gang.program];
  for (int a = 0; a < kActivityCount; ++a) {
    const Work& work = program.work[a];
    sums_.activity_s[a] +=
        work.fixed * pace.fixed + work.paced * pace.paced + work.loaded * pace.loaded;
  }
  if (program.own_port) {
    const size_t port = *program.own_port;
    const uint32_t carrier = bundled_.carriers[gangs_.ports[gang.first_port + port].bundle].begin;
    for (const auto [transfer, count] : usage_.programs[gang.program].ports[port].posts) {
      const Traffic& traffic = bundled_.traffic;
      const Duration time =
          traffic.FixedTime(traffic.TransferOf(carrier, transfer)).value_or(Duration());
      sums_.transfer_s[Index(workload_.programs[gang.program].ports[port].activity)] +=
          pace.fixed * count * static_cast<double>(time.ticks());
    }
  }
}

std::optional<Outcome> GangExecutor::Finish() {
  std::pair<double, double> last;
  for (const Actor& actor : actors_) {
    if (actor.next != actor.end) return std::nullopt;
    last = std::max(last, {LanesOf(actor).Do({}), actor.comm});
    last = std::max(last, {actor.own.finish, actor.own.comm});
  }
  for (uint32_t bundle = 0; bundle < gangs_.bundles.size(); ++bundle) {
    Queue& queue = queues_.queue(bundle);
    if (queue.finished != queue.opened) return std::nullopt;
    last = std::max(last, {queue.at(queue.finished - 1).finish, queue.at(queue.finished - 1).comm});
  }
  const auto end = [&](size_t /*i*/) { return LanePair{} + last.first; };
  for (const Actor& actor : actors_)
    Tally(LanesOf(actor).WaitFor(end, end), Activity::kBubble, Activity::kBubble);

  Outcome outcome = sums_;
  outcome.time = Duration::NearestTick(last.first);
  if (outcome.time.never() || IsInDoubt(last.first)) return std::nullopt;
  outcome.critical_path_comm = Duration::NearestTick(last.second);
  const double mean_s = Duration::FromTicks(1).seconds() / std::max(ranks_, 1.0);
  for (int a = 0; a < kActivityCount; ++a) {
    outcome.activity_s[a] = (outcome.activity_s[a] + waited_[a][0] + waited_[a][1]) * mean_s;
    outcome.transfer_s[a] = (outcome.transfer_s[a] + queues_.busy_ticks()[a]) * mean_s;
    outcome.uncontended_transfer_s[a] = bundled_.uncontended_ticks[a] * mean_s;
  }
  outcome.events = operations_ + queues_.flows();
  outcome.simulated_ranks = std::ssize(workload_.ranks);
  outcome.optimistic =
      queues_.doubt().Judge(ranks_ * last.first, false) == Doubt::Verdict::kTooRough;
  outcome.coarse = queues_.doubt().IsCoarse(ranks_ * last.first);
  if (queues_.doubt().IsOnlyABound(ranks_ * last.first)) {
    outcome.time = outcome.time.Scaled(Doubt::kShareOfBound);
    for (double& seconds : outcome.activity_s) seconds *= Doubt::kShareOfBound;
    outcome.optimistic = true;
    outcome.coarse = false;
  }
  outcome.approximate = queues_.flows() > 0;
  outcome.congestion = queues_.network().Report(outcome.time);
  return outcome;
}

}  // namespace

std::optional<Outcome> ExecuteInGangs(const Workload& workload, const Usage& usage,
                                      const Traffic& traffic, bool sketch,
                                      const std::function<void(double)>& progress) {
  const auto is_too_long = [](const ProgramUsage& one) { return one.operations > INT32_MAX / 4.0; };
  if (!traffic.connections.empty() || std::ranges::any_of(usage.programs, is_too_long) ||
      traffic.system.congestion().model == Congestion::Model::kDcqcn)
    return std::nullopt;
  for (Merging merging = traffic.MayMerge() ? Merging::kOnTrial : Merging::kNone;;) {
    const std::optional<Gangs> gangs = FindGangs(workload, merging);
    if (!gangs) break;
    const std::optional<BundledTraffic> bundled = Bundle(workload, usage, *gangs, traffic, merging);
    if (!bundled) break;
    GangExecutor executor(workload, usage, *gangs, *bundled, sketch);
    if (std::optional<Outcome> outcome = executor.Execute(progress)) return outcome;
    if (executor.verdict() == Doubt::Verdict::kChaotic || merging == Merging::kNone) break;
    merging =
        executor.verdict() == Doubt::Verdict::kTrialFailed ? Merging::kMirrored : Merging::kNone;
  }
  return std::nullopt;
}

}  // namespace goodputsim::sim
