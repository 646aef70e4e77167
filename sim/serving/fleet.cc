#include "sim/serving/fleet.h"

#include <algorithm>
#include <utility>

namespace goodputsim::sim {
namespace {

void SetListed(std::vector<int32_t>& sorted, int32_t replica, bool wanted) {
  const auto place = std::ranges::lower_bound(sorted, replica);
  const bool listed = place != sorted.end() && *place == replica;
  if (wanted && !listed) sorted.insert(place, replica);
  if (!wanted && listed) sorted.erase(place);
}

}  // namespace

Fleet::Fleet(const ServiceModel& model, ServiceClock& clock, SchedulerOutbox& outbox,
             ServiceOutcome& outcome)
    : model_(model), clock_(clock), outcome_(outcome) {
  outcome.pools.resize(model.pools.size());
  const auto load_of = [this](int32_t replica) {
    return replicas_[replica].waiting() + replicas_[replica].running();
  };
  for (size_t i = 0; i < model.pools.size(); ++i) {
    // Prefixes are cached only where prompts are computed.
    const bool no_prefixes =
        model.router == RouterKind::kPrefixAware && model.pools[i].role == PoolRole::kDecode;
    pools_.push_back(
        {model.pools[i].make_timer(), Router(no_prefixes ? RouterKind::kLeastLoaded : model.router,
                                             MakeRandomStream(model.seed, "router", i), load_of)});
    const PoolContext context = {
        model.pools[i], *pools_[i].timer, outcome.pools[i],   outbox,
        clock,          model.seed,       model.step_by_step, model.step_factor};
    for (int32_t n = 0; n < model.pools[i].replicas; ++n)
      replicas_.emplace_back(context, static_cast<int32_t>(replicas_.size()));
  }
  states_.resize(replicas_.size());
  outcome.peak_replicas = model.autoscale ? model.autoscale->min_replicas : model.pools[0].replicas;
  for (int32_t replica = 0; replica < std::ssize(replicas_); ++replica) {
    if (PoolOf(replica) == 0 && replica >= outcome.peak_replicas)
      states_[replica].power = Power::kOff;
    Update(replica);
  }
}

void Fleet::Settle(int32_t replica) {
  State& state = states_[replica];
  PoolTotals& totals = outcome_.pools[PoolOf(replica)];
  const double elapsed_s = (clock_.now() - std::exchange(state.since, clock_.now())).seconds();
  if (state.power == Power::kOff) {
    totals.off_s += elapsed_s;
  } else if (state.power == Power::kStarting) {
    totals.starting_s += elapsed_s;
  } else if (state.stops > 0) {
    totals.down_s += elapsed_s;
  }
}

void Fleet::Settle() {
  for (int32_t replica = 0; replica < std::ssize(replicas_); ++replica) Settle(replica);
}

void Fleet::Update(int32_t replica) {
  const State& state = states_[replica];
  Pool& pool = pools_[PoolOf(replica)];
  const bool routed = state.power == Power::kOn && state.unrouted == 0;
  SetListed(pool.routed, replica, routed);
  Replica& engine = replicas_[replica];
  if (state.stops > 0) {
    engine.Halt();
  } else if (engine.halted()) {
    engine.Resume();
  }
  if (model_.router != RouterKind::kSharedQueue) return;
  engine.ShareQueue(routed ? &pool.queue : nullptr);
  Relist(replica);
}

void Fleet::Relist(int32_t replica) {
  const State& state = states_[replica];
  const Replica& engine = replicas_[replica];
  Pool& pool = pools_[PoolOf(replica)];
  const bool takes = state.power == Power::kOn && state.unrouted == 0 && state.stops == 0 &&
                     engine.free_seats() > 0;
  const bool empty = takes && engine.running() + engine.waiting() + engine.kv_used() == 0;
  SetListed(pool.open, replica, takes && !empty);
  SetListed(pool.empty, replica, empty);
}

void Fleet::OfferHead(size_t pool_index) {
  const Pool& pool = pools_[pool_index];
  if (pool.queue.empty()) return;
  const RunDuration ready = pool.queue.front()->ready;
  // An empty replica takes any request, so one of them is enough. Any other may be there first.
  if (!pool.empty.empty()) replicas_[pool.empty.front()].Notice(ready);
  for (const int32_t replica : pool.open) replicas_[replica].Notice(ready);
}

void Fleet::ChangeStops(int32_t replica, int change) {
  Settle(replica);
  states_[replica].stops += change;
  Update(replica);
}

void Fleet::ChangeUnrouted(int32_t replica, int change) {
  states_[replica].unrouted += change;
  Update(replica);
}

void Fleet::ChangeSlowdown(int32_t replica, int change, double slowdown) {
  std::vector<double>& slowdowns = states_[replica].slowdowns;
  if (change > 0) {
    slowdowns.push_back(slowdown);
  } else {
    slowdowns.erase(std::ranges::find(slowdowns, slowdown));
  }
  replicas_[replica].SetSlowdown(slowdowns.empty() ? 1 : std::ranges::max(slowdowns));
}

void Fleet::SetPower(int32_t replica, Power power) {
  Settle(replica);
  State& state = states_[replica];
  if (state.start) clock_.engine().Cancel(*std::exchange(state.start, std::nullopt));
  state.power = power;
  Update(replica);
}

void Fleet::Drain(int32_t replica) {
  Replica& engine = replicas_[replica];
  const bool empty = engine.waiting() + engine.running() == 0;
  if (empty) engine.Reset();
  SetPower(replica, empty ? Power::kOff : Power::kDraining);
}

void Fleet::Started(int32_t replica) {
  states_[replica].start.reset();
  SetPower(replica, Power::kOn);
}

void Fleet::ScaleTo(int32_t wanted) {
  const int32_t most = model_.pools[0].replicas;
  // One that is down does not count, so that another starts in its place.
  const auto counts = [&](int32_t replica, Power power) {
    return states_[replica].power == power && states_[replica].unrouted == 0;
  };
  int32_t have = 0;
  for (int32_t i = 0; i < most; ++i)
    have += counts(i, Power::kOn) || counts(i, Power::kStarting) ? 1 : 0;
  for (const Power from : {Power::kDraining, Power::kOff}) {
    for (int32_t i = 0; i < most && have < wanted; ++i) {
      if (!counts(i, from)) continue;
      ++have;
      SetPower(i, from == Power::kOff ? Power::kStarting : Power::kOn);
      if (from != Power::kOff) continue;
      ++outcome_.cold_starts;
      states_[i].start = clock_.SetTimer(clock_.now() + model_.autoscale.value().cold_start,
                                         ServiceEvent::kStarted, i);
    }
  }
  for (const Power from : {Power::kStarting, Power::kOn}) {
    for (int32_t i = most - 1; i >= 0 && have > wanted; --i) {
      if (!counts(i, from)) continue;
      --have;
      Drain(i);
    }
  }
  outcome_.peak_replicas = std::max(outcome_.peak_replicas, have);
}

ServiceSample Fleet::Sample() {
  ServiceSample sample = {.time_s = clock_.now().seconds()};
  double used = 0;
  double blocks = 0;
  for (const Pool& pool : pools_) sample.waiting += std::ssize(pool.queue);
  for (int32_t i = 0; i < std::ssize(replicas_); ++i) {
    const Replica& replica = replicas_[i];
    const bool up = !replica.halted() && states_[i].power <= Power::kDraining;
    sample.waiting += replica.waiting() + (up ? 0 : replica.running());
    if (!up) continue;
    sample.running += replica.running();
    ++sample.replicas_up;
    if (PoolOf(i) > 0) continue;
    used += static_cast<double>(replica.kv_used());
    blocks += static_cast<double>(replica.model().kv.blocks * replica.model().ranks);
  }
  sample.kv_used_fraction = blocks > 0 ? used / blocks : 0;
  return sample;
}

}  // namespace goodputsim::sim
