#include "sim/executor/executor.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::sim {

Executor::Executor(const Workload& workload, const Usage& usage, const Classes& classes,
                   Transport& transport, Recorder* recorder, std::function<void(double)> progress,
                   uint32_t first_group)
    : workload_(workload),
      usage_(usage),
      classes_(classes),
      recorder_(recorder),
      transport_(transport),
      progress_(std::move(progress)),
      first_group_(first_group),
      groups_(workload.group_count()) {
  uint32_t semaphores = 0;
  streams_.reserve(workload.ranks.size());
  for (size_t r = 0; r < workload.ranks.size(); ++r) {
    const Rank& rank = workload.ranks[r];
    const Program& program = workload.programs[rank.program];
    first_port_.push_back(NextIndex(ports_));
    for (size_t s = 0; s < program.streams.size(); ++s) {
      Stream& stream = streams_.emplace_back();
      if (recorder != nullptr)
        stream.clock.leg = recorder->Continue(Recorder::kNoLeg, rank.program, Duration());
      stream.next_call = program.streams[s].data();
      stream.last_call = stream.next_call + program.streams[s].size();
      stream.program = &program;
      stream.slowdown = rank.slowdown;
      stream.load = rank.load;
      stream.weight = s == 0 ? rank.count : 0;
      stream.rank = static_cast<int32_t>(r);
      stream.index = static_cast<int32_t>(s);
      stream.first_port = first_port_.back();
      stream.first_semaphore = semaphores;
      stream.recorded = recorder != nullptr && recorder->Watches(r);
    }
    for (const Port& port : program.ports)
      ports_.push_back({0, kNone, port.activity, port.receives_only});
    semaphores += program.semaphores;
  }
  semaphores_.resize(semaphores);
  for (auto s = static_cast<int32_t>(streams_.size()); s-- > 0;) runnable_.push_back(s);
  for (size_t g = 0; g < groups_.size(); ++g) {
    for (const Member& member : workload.MembersOf(g)) {
      PortState& port = ports_[first_port_[Index(member.rank)] + member.port];
      if (port.group != kNone) error_ = absl::InternalError("A port is in two groups.");
      port.group = static_cast<int32_t>(g);
      if (!port.receives_only) ++groups_[g].senders;
    }
  }
}

bool Executor::RunStreams() {
  while (error_.ok()) {
    if (const int64_t events = operations_ + transport_.flows(); events >= next_report_) {
      next_report_ = events + kEventsPerReport;
      progress_(static_cast<double>(events));
    }
    if (runnable_.empty()) return true;
    const int32_t stream = runnable_.back();
    runnable_.pop_back();
    RunStream(stream);
  }
  return false;
}

bool Executor::Handle(Event event) {
  std::optional<uint32_t> group;
  transport_.Handle(event, group);
  return group ? EndTransfer(*group) : RunStreams();
}

bool Executor::EndTransfer(uint32_t group) {
  --under_way_;
  FinishTransfer(group - first_group_, transport_.now());
  StartReadyTransfers(group - first_group_);
  return RunStreams();
}

bool Executor::Restart(Duration start) {
  GOODPUT_CHECK(idle() && recorder_ == nullptr);
  for (auto s = static_cast<int32_t>(streams_.size()); s-- > 0;) {
    Stream& stream = streams_[s];
    stream.clock = {start, Duration()};
    stream.next_call = stream.program->streams[stream.index].data();
    runnable_.push_back(s);
  }
  for (PortState& port : ports_) port.posted = 0;
  for (Group& group : groups_) {
    group.oldest = group.finished = group.opened = 0;
    group.free = {start, Duration()};
  }
  for (Semaphore& semaphore : semaphores_) semaphore.signals.clear();
  return RunStreams();
}

Executor::Stamp Executor::Last() const {
  Stamp last;
  for (const Stream& stream : streams_) last = last < stream.clock ? stream.clock : last;
  for (const Group& group : groups_) last = last < group.free ? group.free : last;
  return last;
}

inline bool Executor::EnterNextBlock(Stream& stream) {
  while (stream.repeats_left <= 0) {
    if (stream.next_call == stream.last_call) return false;
    stream.call = stream.next_call++;
    stream.repeats_left = stream.call->repeat;
  }
  --stream.repeats_left;
  const std::vector<Operation>& operations = stream.program->blocks[stream.call->block].operations;
  stream.next = operations.data();
  stream.end = operations.data() + operations.size();
  return true;
}

[[gnu::always_inline]] inline void Executor::Spend(Stream& stream, Activity activity,
                                                   Duration until) {
  if (until <= stream.clock.time) return;
  activity_ticks_[static_cast<int>(activity)] +=
      stream.weight * static_cast<double>((until - stream.clock.time).ticks());
  if (stream.recorded) {
    recorder_->AddSpan({MakeId<RankId>(stream.rank), stream.index,
                        stream.call != nullptr ? *stream.call : Call(), activity, stream.clock.time,
                        until});
  }
  stream.clock.time = until;
}

inline void Executor::Inherit(Stream& stream, const Stamp& stamp, Duration since) {
  stream.clock = stamp;
  if (recorder_ == nullptr) return;
  stream.clock.leg = recorder_->Continue(stamp.leg, workload_.ranks[stream.rank].program, since);
}

[[gnu::always_inline]] inline bool Executor::Post(Stream& stream, const Operation& operation) {
  PortState& port = ports_[stream.first_port + operation.target];
  if (port.group == kNone) {
    error_ = PortWithoutGroup(stream);
    return false;
  }
  const int64_t sequence = port.posted++;
  if (port.receives_only) return true;
  Group& group = groups_[port.group];
  const int32_t transfer = usage_.canonical_transfer[operation.argument];
  if (sequence == group.opened) {
    if (group.opened - group.oldest == static_cast<int64_t>(group.ring.size()))
      MakeRoom(port.group);
    Instance& opened = group.at(group.opened++);
    opened.ready = stream.clock;
    opened.transfer = transfer;
    opened.posts = 0;
  }
  Instance& instance = group.at(sequence);
  if (instance.transfer != transfer) {
    error_ = Mismatch(stream, operation, instance.transfer);
    return false;
  }
  if (instance.ready < stream.clock) instance.ready = stream.clock;
  if (++instance.posts == group.senders) StartReadyTransfers(port.group);
  return true;
}

inline bool Executor::Wait(int32_t index, const Operation& operation) {
  Stream& stream = streams_[index];
  const PortState& port = ports_[stream.first_port + operation.target];
  const int64_t needed = port.posted - operation.argument;
  if (needed <= 0) return true;
  Group& group = groups_[port.group];
  if (group.finished < needed) {
    stream.next_waiter = std::exchange(group.first_waiter, index);
    return false;
  }
  const Instance& instance = group.at(needed - 1);
  if (stream.clock < instance.finish) {
    Spend(stream, port.receives_only ? Activity::kBubble : Activity::kStraggler,
          instance.ready.time);
    Spend(stream, port.activity, instance.finish.time);
    Inherit(stream, instance.finish, instance.ready.time);
  }
  return true;
}

void Executor::Signal(const Stream& stream, const Operation& operation) {
  Semaphore& semaphore = semaphores_[stream.first_semaphore + operation.target];
  semaphore.signals.push_back(stream.clock);
  if (semaphore.waiter != kNone) runnable_.push_back(std::exchange(semaphore.waiter, kNone));
}

bool Executor::Acquire(int32_t index, const Operation& operation) {
  Stream& stream = streams_[index];
  Semaphore& semaphore = semaphores_[stream.first_semaphore + operation.target];
  if (operation.argument == 0) return true;
  if (semaphore.signals.size() < static_cast<size_t>(operation.argument)) {
    semaphore.waiter = index;
    return false;
  }
  const Stamp signal = semaphore.signals[operation.argument - 1];
  semaphore.signals.erase(semaphore.signals.begin(),
                          semaphore.signals.begin() + operation.argument);
  if (stream.clock < signal) {
    Spend(stream, operation.activity, signal.time);
    Inherit(stream, signal, signal.time);
  }
  return true;
}

void Executor::RunStream(int32_t index) {
  Stream& stream = streams_[index];
  while (stream.next != stream.end || EnterNextBlock(stream)) {
    for (; stream.next != stream.end; ++stream.next, ++operations_) {
      const Operation& operation = *stream.next;
      switch (operation.kind) {
        case Operation::Kind::kCompute: {
          const double factor = stream.slowdown * (operation.scales_with_load ? stream.load : 1);
          Spend(stream, operation.activity, stream.clock.time + operation.time.Scaled(factor));
          break;
        }
        case Operation::Kind::kDelay:
          Spend(stream, operation.activity, stream.clock.time + operation.time);
          break;
        case Operation::Kind::kPost:
          if (!Post(stream, operation)) return;
          break;
        case Operation::Kind::kWait:
          if (!Wait(index, operation)) return;
          break;
        case Operation::Kind::kSignal:
          Signal(stream, operation);
          break;
        case Operation::Kind::kAcquire:
          if (!Acquire(index, operation)) return;
          break;
      }
    }
  }
}

// Forgets the transfers that no member can wait for any more. Grows a ring that stays half full.
void Executor::MakeRoom(uint32_t index) {
  Group& group = groups_[index];
  int64_t needed = group.finished;
  for (const Member& member : workload_.MembersOf(index)) {
    const ProgramUsage& program = usage_.programs[workload_.ranks[Index(member.rank)].program];
    needed = std::min(needed, StateOf(member).posted - 1 - program.ports[member.port].most_left);
  }
  group.oldest = std::max(group.oldest, needed);
  if (2 * (group.opened - group.oldest) < static_cast<int64_t>(group.ring.size())) return;
  // Most groups of a Chakra trace carry one transfer. Others skip the sizes that fill at once.
  constexpr size_t kSmallRing = 8;
  std::vector<Instance> ring(group.ring.empty() ? 1 : std::max(kSmallRing, 2 * group.ring.size()));
  for (int64_t s = group.oldest; s < group.opened; ++s) ring[s & (ring.size() - 1)] = group.at(s);
  group.ring = std::move(ring);
}

void Executor::StartReadyTransfers(uint32_t index) {
  Group& group = groups_[index];
  while (!group.under_way && group.finished < group.opened) {
    const Instance& instance = group.at(group.finished);
    if (instance.posts < group.senders) return;
    if (group.free < instance.ready) group.free = instance.ready;
    const Transport::Begun begun =
        transport_.Begin(first_group_ + index, instance.transfer, group.free.time);
    group.uncontended += begun.uncontended;
    group.under_way = true;
    if (begun.fixed_time) {
      FinishTransfer(index, group.free.time + *begun.fixed_time);
    } else {
      ++under_way_;
    }
  }
}

void Executor::FinishTransfer(uint32_t index, Duration time) {
  Group& group = groups_[index];
  Instance& instance = group.at(group.finished);
  if (recorder_ != nullptr) {
    for (const Member& member : workload_.MembersOf(index)) {
      if (!recorder_->Watches(Index(member.rank))) continue;
      recorder_->AddTransfer(
          {member.rank, member.port, 0, group.finished, instance.transfer, group.free.time, time});
    }
  }
  const Duration took = time - group.free.time;
  group.busy += took;
  group.free.comm += took;
  group.free.time = time;
  instance.finish = group.free;
  ++group.finished;
  group.under_way = false;
  for (int32_t waiter = std::exchange(group.first_waiter, kNone); waiter != kNone;
       waiter = streams_[waiter].next_waiter) {
    runnable_.push_back(waiter);
  }
}

absl::StatusOr<Outcome> Executor::Finish() {
  RETURN_IF_ERROR(error_);
  RETURN_IF_ERROR(FindStall());
  const Stamp last = Last();
  if (last.time.never()) {
    return BadInput("job", "the step would take longer than the clock's range of ",
                    FormatSeconds(last.time.seconds()),
                    ". Check the sizes, the bandwidths and their units.");
  }
  double ranks = 0;
  for (Stream& stream : streams_) {
    if (stream.index != 0) continue;
    Spend(stream, Activity::kBubble, last.time);
    ranks += stream.weight;
  }
  ranks = std::max(ranks, 1.0);

  Outcome outcome;
  outcome.time = last.time;
  outcome.critical_path_comm = last.comm;
  const double tick_s = Duration::FromTicks(1).seconds();
  for (int a = 0; a < kActivityCount; ++a)
    outcome.activity_s[a] = activity_ticks_[a] * tick_s / ranks;
  for (size_t g = 0; g < groups_.size(); ++g) {
    for (const Member& member : workload_.MembersOf(g)) {
      const int activity = static_cast<int>(StateOf(member).activity);
      const double share = workload_.ranks[Index(member.rank)].count / ranks;
      outcome.transfer_s[activity] += share * groups_[g].busy.seconds();
      outcome.uncontended_transfer_s[activity] += share * groups_[g].uncontended.seconds();
    }
  }
  outcome.events = operations_ + transport_.flows();
  outcome.simulated_ranks = static_cast<int64_t>(workload_.ranks.size());
  if (recorder_ != nullptr) outcome.timeline = recorder_->Finish(last.leg);
  return outcome;
}

}  // namespace goodputsim::sim
