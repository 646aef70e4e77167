#include "sim/gangs/bundle_queues.h"

#include <algorithm>
#include <span>
#include <utility>

namespace goodputsim::sim {

BundleQueues::BundleQueues(const Workload& workload, const Usage& usage, const Gangs& gangs,
                           const BundledTraffic& bundled)
    : network_(bundled.traffic, bundled.slot_ticks),
      queues_(gangs.bundles.size()),
      carriers_(bundled.traffic.group_transfers.size()) {
  for (uint32_t bundle = 0; bundle < queues_.size(); ++bundle) {
    Queue& queue = queues_[bundle];
    const uint32_t strands = gangs.bundles[bundle].groups.size();
    queue.pairs = PairsFor(strands);
    queue.carriers = bundled.carriers[bundle];
    queue.instances = std::make_unique<Instance[]>(1);
    queue.times = std::make_unique<LanePair[]>(size_t{2} * queue.pairs);
    for (uint32_t strand = 0; strand < strands; ++strand) {
      Carrier& carrier = carriers_[queue.carriers.begin + strand % queue.carriers.size()];
      carrier.bundle = bundle;
      ++carrier.strands;
      const uint32_t group = gangs.groups[gangs.bundles[bundle].groups.begin + strand];
      for (const Member& member : workload.MembersOf(group)) {
        carrier.members += workload.ranks[Index(member.rank)].count;
        carrier.activity = workload.PortOf(member).activity;
      }
    }
  }
  for (const uint32_t carrier : bundled.on_trial) carriers_[carrier].on_trial = true;
  for (const uint32_t carrier : bundled.crowded) carriers_[carrier].crowded = true;
  for (const Gangs::Gang& gang : gangs.gangs)
    AddEnds(gangs, gang, workload.programs[gang.program], usage.programs[gang.program]);
}

void BundleQueues::AddEnds(const Gangs& gangs, const Gangs::Gang& gang, const Program& program,
                           const ProgramUsage& usage) {
  for (size_t port = 0; port < program.ports.size(); ++port) {
    const auto [bundle, first_strand] = gangs.ports[ends_.size()];
    const uint32_t next = std::exchange(queues_[bundle].first_end, NextIndex(ends_));
    End& end = ends_.emplace_back(
        End{0, bundle, usage.ports[port].most_left, next, program.ports[port].receives_only});
    bool in_order = true;
    for (uint32_t lane = 0; lane < gang.lanes.size(); ++lane)
      in_order = in_order && gangs.strands[first_strand + lane] == lane;
    if (in_order) end.strands = End::Strands::kInOrder;
    if (gangs.bundles[bundle].groups.size() == 1) end.strands = End::Strands::kOne;
    if (!end.receives_only) ++queues_[bundle].senders;
    if (program.ports[port].activity != Activity::kDataComm) continue;
    const Gangs::Bundle& whole = gangs.bundles[bundle];
    for (uint32_t c = queues_[bundle].carriers.begin; c < queues_[bundle].carriers.end; ++c) {
      carriers_[c].other_lanes = gang.lanes.size() / whole.groups.size() - 1;
      doubt_.Expect(carriers_[c], whole.ends.size());
    }
  }
}

void BundleQueues::Open(uint32_t bundle, int32_t transfer) {
  Queue& queue = queues_[bundle];
  if (queue.opened - queue.oldest > queue.mask) MakeRoom(bundle);
  queue.at(queue.opened) = {.transfer = transfer, .missing = queue.senders};
  std::fill_n(queue.ready(queue.opened++), queue.pairs, LanePair{});
}

// Forgets the transfers that no gang can wait for any more, but for the last that has finished.
void BundleQueues::MakeRoom(uint32_t bundle) {
  Queue& queue = queues_[bundle];
  int32_t needed = queue.finished - 1;
  for (uint32_t end = queue.first_end; end != kLast; end = ends_[end].next)
    needed = std::min(needed, ends_[end].posted - 1 - ends_[end].most_left);
  queue.oldest = std::max(queue.oldest, needed);
  if (queue.opened - queue.oldest <= queue.mask) return;
  Queue larger;
  larger.mask = 2 * queue.mask + 1;
  larger.pairs = queue.pairs;
  larger.instances = std::make_unique<Instance[]>(larger.mask + 1);
  larger.times = std::make_unique<LanePair[]>(size_t{2} * queue.pairs * (larger.mask + 1));
  for (int32_t s = queue.oldest; s < queue.opened; ++s) {
    larger.at(s) = queue.at(s);
    std::copy_n(queue.ready(s), 2 * queue.pairs, larger.ready(s));
  }
  queue.instances = std::move(larger.instances);
  queue.times = std::move(larger.times);
  queue.mask = larger.mask;
}

inline void BundleQueues::Finish(uint32_t index, Queue& queue, double time) {
  Carrier& carrier = carriers_[index];
  const int32_t sequence = carrier.finished++;
  const double took = time - carrier.start;
  LanePair* const finish = queue.finish(sequence);
  if (queue.carriers.size() > 1) {
    SetLane(finish, index - queue.carriers.begin, time);
  } else {
    for (size_t i = 0; i < queue.pairs; ++i) finish[i] += took;
  }
  busy_ticks_[Index(carrier.activity)] += carrier.members * took;
  Instance& instance = queue.at(sequence);
  instance.finish = std::max(instance.finish, time);
  if (--instance.missing > 0) return;
  const Instance& before = queue.at(sequence - 1);
  instance.comm = before.finish > instance.ready
                      ? before.comm + (instance.finish - before.finish)
                      : instance.comm + (instance.finish - instance.ready);
  ++queue.finished;
  if (queue.first_waiter != kNone) woken_.push_back(carrier.bundle);
}

inline void BundleQueues::Begin(uint32_t index, Queue& queue) {
  Carrier& carrier = carriers_[index];
  while (!carrier.under_way && carrier.finished < queue.posted) {
    const LanePair* const before = queue.finish(carrier.finished - 1);
    const LanePair* const ready = queue.ready(carrier.finished);
    if (queue.carriers.size() > 1) {
      const size_t strand = index - queue.carriers.begin;
      carrier.start = std::max(LaneOf(before, strand), LaneOf(ready, strand));
    } else {
      // Until the transfer ends, these hold the starts.
      LanePair* const finish = queue.finish(carrier.finished);
      LanePair latest = {};
      for (size_t i = 0; i < queue.pairs; ++i) {
        finish[i] = Later(before[i], ready[i]);
        latest = Later(latest, finish[i]);
      }
      carrier.start = Latest(latest);
    }
    const std::optional<double> end =
        network_.Begin(index, queue.at(carrier.finished).transfer, carrier.start);
    carrier.under_way = !end;
    if (end) {
      Finish(index, queue, *end);
    } else {
      doubt_.Begin(carrier, network_.now() - carrier.start);
    }
  }
}

void BundleQueues::Release(uint32_t bundle) {
  Queue& queue = queues_[bundle];
  queue.at(queue.posted++).missing = static_cast<int32_t>(queue.carriers.size());
  for (uint32_t index = queue.carriers.begin; index < queue.carriers.end; ++index)
    Begin(index, queue);
}

inline double BundleQueues::SkewOf(const Carrier& carrier, Queue& queue) {
  if (carrier.strands == 1) return 0;
  const LanePair* const starts = queue.finish(carrier.finished);
  double sum = 0;
  for (uint32_t strand = 0; strand < carrier.strands; ++strand) sum += LaneOf(starts, strand);
  return carrier.start - sum / carrier.strands;
}

bool BundleQueues::Advance() {
  const std::span<const SlottedNetwork::Ended> ended = network_.Next();
  for (const auto [index, time] : ended) {
    Queue& queue = queues_[carriers_[index].bundle];
    Carrier& carrier = carriers_[index];
    carrier.under_way = false;
    const double delay = time - carrier.start - network_.alone(index);
    doubt_.End(carrier);
    if (delay >= 1) doubt_.AddDelay(carrier, delay, SkewOf(carrier, queue));
    Finish(index, queue, time);
    Begin(index, queue);
  }
  return !ended.empty();
}

}  // namespace goodputsim::sim
