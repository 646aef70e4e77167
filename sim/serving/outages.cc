#include "sim/serving/outages.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace goodputsim::sim {
namespace {

double MeanSlowdown(const FaultKind& kind) {
  if (kind.episode.never()) return kind.severity;
  return 1 +
         (kind.severity - 1) * kind.episode.seconds() / (kind.episode + kind.episode_gap).seconds();
}

// Counts the replicas that are up as outages begin and end.
class UpTimes {
 public:
  UpTimes(std::span<const int32_t> replicas, std::span<const int32_t> needed)
      : needed_(needed), up_(replicas.begin(), replicas.end()), up_s_(replicas.size()) {
    for (size_t pool = 0; pool < replicas.size(); ++pool)
      pool_of_.insert(pool_of_.end(), replicas[pool], pool);
    stops_.resize(pool_of_.size());
  }

  void Add(const Outage& outage) {
    marks_.emplace(outage.first(), 1, outage.replica);
    marks_.emplace(outage.back, -1, outage.replica);
  }
  void AdvanceTo(RunDuration time) {
    for (; !marks_.empty() && std::get<0>(marks_.top()) <= time; marks_.pop()) {
      const auto [at, change, replica] = marks_.top();
      Pass(at);
      const int32_t before = std::exchange(stops_[replica], stops_[replica] + change);
      up_[pool_of_[replica]] += (before > 0 ? 1 : 0) - (stops_[replica] > 0 ? 1 : 0);
    }
    Pass(time);
  }
  double up_s(size_t pool) const { return up_s_[pool]; }
  double service_s() const { return service_s_; }

 private:
  using Mark = std::tuple<RunDuration, int32_t, int32_t>;

  void Pass(RunDuration time) {
    const double elapsed_s = (time - std::exchange(now_, time)).seconds();
    for (size_t pool = 0; pool < up_.size(); ++pool) up_s_[pool] += up_[pool] * elapsed_s;
    if (std::ranges::equal(up_, needed_, std::greater_equal())) service_s_ += elapsed_s;
  }

  std::span<const int32_t> needed_;
  std::vector<int32_t> up_;
  std::vector<double> up_s_;
  std::vector<size_t> pool_of_;
  std::vector<int32_t> stops_;
  std::priority_queue<Mark, std::vector<Mark>, std::greater<>> marks_;
  RunDuration now_;
  double service_s_ = 0;
};

}  // namespace

OutageStream::OutageStream(const OutageModel& model, uint64_t seed)
    : model_(model),
      absent_until_(model.replicas_of_node.size()),
      last_outages_(model.recovery.size()) {
  if (model.faults == nullptr) return;
  faults_ = model.faults->Open(seed, 0);
  next_ = faults_->Next();
  for (int64_t i = 0; i < model.spare_nodes.value_or(0); ++i) spares_.emplace();
}

RunDuration OutageStream::Replace(int32_t node, RunDuration noticed, RunDuration repair) {
  if (!model_.spare_nodes || repair == RunDuration()) return noticed;
  spares_.push(noticed + repair);
  const RunDuration replaced = std::max(noticed, spares_.top());
  spares_.pop();
  return absent_until_[node] = replaced;
}

void OutageStream::AddOutages(int32_t node, Outage outage, const Fault& fault) {
  const int sort = model_.kinds[fault.kind].parts;
  const std::vector<int32_t>& of_part = model_.replica_of_part[sort];
  const std::span<const int32_t> replicas = of_part.empty()
                                                ? std::span(model_.replicas_of_node[node])
                                                : std::span(&of_part[fault.part], 1);
  const auto is_spared = [&](int32_t replica) {
    return replica < 0 || (last_outages_[replica].stop <= outage.stop &&
                           outage.stop < last_outages_[replica].back);
  };
  if (std::ranges::all_of(replicas, is_spared)) return;
  if (outage.slowdown == 0) {
    const RunDuration noticed = std::max(outage.stop, outage.unrouted);
    const RunDuration absent_until = absent_until_[node];
    outage.back = model_.parts[sort].place() == Parts::Place::kWholeJob
                      ? noticed + fault.repair
                      : Replace(node, noticed, fault.repair);
    // The node's other replicas go on, and can fail.
    if (!of_part.empty() && model_.replicas_of_node[node].size() > 1)
      absent_until_[node] = absent_until;
  }
  for (const int32_t replica : replicas) {
    if (is_spared(replica)) continue;
    Outage own = outage;
    own.replica = replica;
    if (own.slowdown == 0) own.back += model_.recovery[replica];
    const auto same = std::ranges::find_if(outages_, [&](const Outage& other) {
      return other.replica == replica && other.slowdown == own.slowdown;
    });
    if (same == outages_.end()) {
      outages_.push_back(own);
    } else {
      same->back = std::max(same->back, own.back);
    }
  }
}

std::span<const Outage> OutageStream::TakeFault() {
  const RunDuration now = next_fault_time();
  const Fault fault = std::exchange(next_, faults_->Next());
  const FaultKind& kind = model_.kinds[fault.kind];
  const RunDuration found = std::max(now, fault.time + kind.delay);
  std::vector<Outage> effects;
  if (!Degrades(kind.effect)) {
    effects.push_back({.unrouted = IsAnnounced(kind.effect) ? now : found,
                       .stop = StopsAtOnce(kind.effect) ? now : found,
                       .back = found});
  } else if (kind.effect == Effect::kSlow && model_.slows_replicas[kind.parts]) {
    const bool evicted = kind.evict_after < fault.repair || fault.repair == RunDuration();
    const RunDuration end = now + (evicted ? kind.evict_after : fault.repair);
    effects.push_back({.unrouted = now, .stop = now, .back = end, .slowdown = MeanSlowdown(kind)});
    if (evicted && !end.never()) effects.push_back({.unrouted = end, .stop = end, .back = end});
  }
  outages_.clear();
  const Parts& parts = model_.parts[kind.parts];
  const auto strike = [&](int32_t node) {
    if (absent_until_[node] > now) return;
    for (Outage effect : effects) {
      effect.cause = kind.cause;
      AddOutages(node, effect, fault);
    }
  };
  if (parts.place() == Parts::Place::kWholeJob) {
    for (int32_t node = 0; node < std::ssize(absent_until_); ++node) strike(node);
  } else {
    std::ranges::for_each(parts.NodesOf(fault.part), strike);
  }
  for (const Outage& outage : outages_) {
    if (outage.slowdown == 0) last_outages_[outage.replica] = outage;
  }
  return outages_;
}

AvailabilityFigures MeasureAvailability(const OutageModel& model, std::span<const int32_t> replicas,
                                        std::span<const int32_t> needed, RunDuration horizon,
                                        int64_t most_outages, uint64_t seed) {
  constexpr int64_t kFaultsPerOutage = 20;  // Not every fault stops a replica.
  OutageStream stream(model, seed);
  UpTimes times(replicas, needed);
  AvailabilityFigures figures;
  for (int64_t faults = 0; stream.next_fault_time() < horizon; ++faults) {
    if ((figures.outages >= most_outages || faults >= kFaultsPerOutage * most_outages) &&
        stream.next_fault_time() > RunDuration()) {
      horizon = stream.next_fault_time();
      break;
    }
    times.AdvanceTo(stream.next_fault_time());
    for (const Outage& outage : stream.TakeFault()) {
      if (outage.slowdown > 0) continue;
      times.Add(outage);
      ++figures.outages;
    }
  }
  times.AdvanceTo(horizon);
  figures.simulated_s = horizon.seconds();
  figures.service = times.service_s() / figures.simulated_s;
  for (size_t pool = 0; pool < replicas.size(); ++pool)
    figures.replica.push_back(times.up_s(pool) / figures.simulated_s / replicas[pool]);
  return figures;
}

}  // namespace goodputsim::sim
