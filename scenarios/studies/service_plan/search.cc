#include "scenarios/studies/service_plan/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/studies/service_limits.h"
#include "scenarios/studies/service_plan/probe.h"
#include "scenarios/studies/service_plan/staffing.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kLayoutsOfEachPool = 3;
constexpr int kMostCorrections = 3;
// A step's activations take memory too.
constexpr int64_t kSmallerStep = 4;

double ScoreOfCost(const schema::CostResult& cost, const PlanRequest& request) {
  const bool energy = Is(request.objective, PlanObjective::kEnergy);
  return (energy ? cost.energy_j() : cost.dollars()) / cost.time_s() * 3600;
}

class ServiceSearch {
 public:
  ServiceSearch(const ServiceSpace& space, const PlanRequest& request, const Options& options,
                const ServiceExtras& extras)
      : space_(space),
        request_(request),
        extras_(extras),
        progress_(options, "Planning the service"),
        options_(progress_.ForTask()) {
    options_.threads = options.threads;
  }

  // One pool gives a first answer soonest. Then its other layouts take turns with the pairs.
  absl::StatusOr<ServiceSearchOutcome> Run() && {
    if (space_.AllowsOnePool()) one_pool_ = QueueOf(sim::PoolRole::kServe);
    RETURN_IF_ERROR(SearchOnePool([&] { return entrants_.empty() ? INT64_MAX : 0; }));
    if (space_.AllowsTwoPools()) RETURN_IF_ERROR(SearchTwoPools());
    RETURN_IF_ERROR(SearchOnePool([] { return INT64_MAX; }));
    CountRest(one_pool_, MostAccelerators());
    RETURN_IF_ERROR(ConfirmLeaders());
    return std::move(outcome_);
  }

 private:
  using Limit = std::function<int64_t()>;  // In accelerators.
  struct Entrant {
    schema::Result result;
    int confirmations = 0;
    bool confirmed = false;
  };
  struct OpenLayout {
    PoolLayout layout;
    std::optional<PoolProbe> probe;
    int64_t fewest_accelerators;
  };

  schema::ServicePlanResult::Search& counts() { return outcome_.counts; }

  // A search that has no layout yet goes on, unless it is interrupted.
  bool Stopped() {
    std::optional<StopReason> reason = ReasonToStop(request_.stop);
    if (!reason && counts().simulated() >= request_.most_simulations.value_or(INT64_MAX))
      reason = StopReason::kMaxSimulations;
    if (!reason || (entrants_.empty() && reason != StopReason::kInterrupt)) return false;
    counts().set_stopped_by(NameOf(*reason));
    return true;
  }

  void Report() {
    const int64_t done =
        counts().too_large() + counts().pruned() + counts().failed() + counts().simulated();
    progress_.Report(
        entrants_.empty()
            ? "Planning the service"
            : "Best so far " + LayoutOfService(entrants_[0].result.scenario().serving()).label(),
        static_cast<double>(done) / static_cast<double>(counts().layouts()));
  }

  double IdleScore(int64_t accelerators) const {
    const ResolvedService& outline = space_.outline();
    const Activity idle = {.whole_run = true,
                           .ranks = accelerators,
                           .wall_s = 1,
                           .held_share = static_cast<double>(accelerators) /
                                         static_cast<double>(space_.accelerators())};
    return ScoreOfCost(CostOf(outline.scenario, outline.network.cluster, idle), request_);
  }

  // More would cost more than the last leader, even if idle.
  int64_t MostAccelerators() const {
    if (std::ssize(entrants_) < request_.leaders) return space_.accelerators();
    const double last = HourlyScore(entrants_[request_.leaders - 1].result, request_);
    const double one = IdleScore(1);
    const double each = IdleScore(2) - one;
    if (each <= 0) return space_.accelerators();
    return static_cast<int64_t>(
        std::min<double>(space_.accelerators(), 1 + 1e-6 + (last - one) / each));
  }

  // Replicas that scale down are not paid for, so any number of them may be there.
  int64_t RoomWithin(int64_t most) const {
    return space_.serving().has_autoscale() ? space_.accelerators() : most;
  }

  // Whether it may meet the limits. If not, it is counted.
  absl::StatusOr<bool> Open(sim::PoolRole role, OpenLayout& open) {
    absl::StatusOr<PoolProbe> probe = PoolProbe::Of(space_, open.layout, role);
    if (LacksMemory(probe.status()) &&
        space_.SearchesBatchTokens(role == sim::PoolRole::kPrefill)) {
      open.layout.set_max_batch_tokens(open.layout.max_batch_tokens() / kSmallerStep);
      if (auto smaller = PoolProbe::Of(space_, open.layout, role); smaller.ok())
        probe = std::move(smaller);
    }
    if (LacksMemory(probe.status())) {
      counts().set_too_large(counts().too_large() + 1);
      return false;
    }
    if (!probe.ok()) {
      counts().set_failed(counts().failed() + 1);
      outcome_.first_failure.Update(probe.status());
      return false;
    }
    ASSIGN_OR_RETURN(const bool hopeless, probe->MissesWhenIdle());
    if (hopeless) {
      counts().set_pruned(counts().pruned() + 1);
      return false;
    }
    ASSIGN_OR_RETURN(const double replicas, probe->ReplicasOfLoad());
    double fewest = std::min<double>(kLeastShareOfCapacityBound * replicas, kMostPlannedReplicas);
    const bool scales = space_.serving().has_autoscale() && role != sim::PoolRole::kPrefill;
    fewest = scales ? std::max<double>(fewest, space_.serving().autoscale().min_replicas())
                    : std::max(1.0, std::ceil(fewest));
    open.fewest_accelerators = static_cast<int64_t>(fewest * ReplicaSize(open.layout));
    open.probe = *std::move(probe);
    return true;
  }

  std::vector<OpenLayout> QueueOf(sim::PoolRole role) {
    const bool may_stop =
        space_.serving().has_autoscale() && space_.serving().autoscale().min_replicas() == 0;
    std::vector<OpenLayout> queue;
    for (const PoolLayout& layout : space_.PoolLayouts(role == sim::PoolRole::kPrefill))
      queue.push_back({layout, std::nullopt, may_stop ? 0 : ReplicaSize(layout)});
    counts().set_layouts(counts().layouts() + std::ssize(queue));
    return queue;
  }

  void CountRest(const std::vector<OpenLayout>& queue, int64_t most) {
    const auto left = std::ranges::count_if(
        queue, [&](const OpenLayout& open) { return open.fewest_accelerators <= most; });
    counts().set_left(counts().left() + left);
    counts().set_pruned(counts().pruned() + std::ssize(queue) - left);
  }

  // Takes the layouts whose bounds are within `reach`, and calls `found` for those that meet the
  // limits within `most` accelerators. Both may fall meanwhile.
  absl::Status SearchPool(sim::PoolRole role, std::vector<OpenLayout>& queue, const Limit& reach,
                          const Limit& most,
                          const std::function<absl::Status(const PoolLayout&)>& found) {
    while (!queue.empty()) {
      const auto next = std::ranges::min_element(queue, {}, &OpenLayout::fewest_accelerators);
      if (next->fewest_accelerators > std::min(reach(), most()) || Stopped()) break;
      Report();
      if (!next->probe) {
        ASSIGN_OR_RETURN(const bool stays, Open(role, *next));
        if (stays) continue;
      } else {
        counts().set_simulated(counts().simulated() + 1);
        ASSIGN_OR_RETURN(const auto pool,
                         StaffPool(space_, *next->probe, role, RoomWithin(most())));
        if (pool) RETURN_IF_ERROR(found(*pool));
      }
      queue.erase(next);
    }
    return absl::OkStatus();
  }

  absl::Status SearchOnePool(const Limit& reach) {
    return SearchPool(
        sim::PoolRole::kServe, one_pool_, reach, [&] { return MostAccelerators(); },
        [&](const PoolLayout& pool) { return Enter(OnePool(pool)); });
  }

  // The smallest first. `beside` are accelerators that the other pool takes at least.
  absl::StatusOr<std::vector<PoolLayout>> SmallestPools(sim::PoolRole role, int64_t beside) {
    std::vector<PoolLayout> pools;
    const auto most = [&] {
      const int64_t left = MostAccelerators() - beside;
      if (pools.size() < kLayoutsOfEachPool) return left;
      return std::min(left, AcceleratorsOf(pools.back()) - 1);
    };
    std::vector<OpenLayout> queue = QueueOf(role);
    RETURN_IF_ERROR(SearchPool(role, queue, most, most, [&](const PoolLayout& pool) {
      pools.push_back(pool);
      std::ranges::stable_sort(pools, {}, [](const auto& one) { return AcceleratorsOf(one); });
      if (pools.size() > kLayoutsOfEachPool) pools.pop_back();
      return absl::OkStatus();
    }));
    CountRest(queue, most());
    return pools;
  }

  absl::Status SearchTwoPools() {
    ASSIGN_OR_RETURN(const auto prefills, SmallestPools(sim::PoolRole::kPrefill, 1));
    if (prefills.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto decodes,
                     SmallestPools(sim::PoolRole::kDecode, AcceleratorsOf(prefills[0])));
    std::vector<ServiceLayout> pairs;
    for (const PoolLayout& decode : decodes) {
      for (const PoolLayout& prefill : prefills)
        *pairs.emplace_back(OnePool(decode)).mutable_prefill() = prefill;
    }
    std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return AcceleratorsOf(pair); });
    counts().set_layouts(counts().layouts() + std::ssize(pairs));
    for (const ServiceLayout& pair : pairs) {
      RETURN_IF_ERROR(SearchOnePool([&] { return AcceleratorsOf(pair); }));
      // Of a pair, only the decode pool scales down.
      const int64_t paid =
          space_.serving().has_autoscale() ? AcceleratorsOf(pair.prefill()) : AcceleratorsOf(pair);
      if (paid > MostAccelerators()) {
        counts().set_pruned(counts().pruned() + 1);
      } else if (Stopped()) {
        counts().set_left(counts().left() + 1);
      } else {
        Report();
        counts().set_simulated(counts().simulated() + 1);
        ASSIGN_OR_RETURN(const auto layout,
                         StaffTwoPools(space_, pair, RoomWithin(MostAccelerators())));
        if (layout) RETURN_IF_ERROR(Enter(*layout));
      }
    }
    return absl::OkStatus();
  }

  // Of equal scores, the quicker comes first.
  void Rank() {
    std::ranges::stable_sort(entrants_, {}, [&](const Entrant& one) {
      return std::pair(static_cast<float>(HourlyScore(one.result, request_)),
                       one.result.serving().latency_s().p99());
    });
  }

  // `needed` has no spares yet.
  absl::Status Enter(const ServiceLayout& needed) {
    ASSIGN_OR_RETURN(const std::optional<ServiceLayout> layout, WithSpares(space_, needed));
    if (!layout) return absl::OkStatus();
    const auto service = space_.Resolve(*layout, ServiceSpace::Failures::kWith);
    if (LacksRoom(service.status())) return absl::OkStatus();
    RETURN_IF_ERROR(service.status());
    ASSIGN_OR_RETURN(entrants_.emplace_back().result,
                     SimulateService(*service, options_, kNoExtras));
    Rank();
    return absl::OkStatus();
  }

  // The full simulation has the last word. Where it disagrees, a replica is added to the pool that
  // is short of one. A crash that happens to fall within the load is no reason for that.
  absl::Status Confirm(std::vector<Entrant>::iterator entrant) {
    ServiceLayout layout = LayoutOfService(entrant->result.scenario().serving());
    if (entrant->confirmations++ > 0) {
      constexpr double kBusyPool = 0.9;
      const bool prefill =
          layout.has_prefill() && entrant->result.serving().pools(1).utilisation() > kBusyPool;
      PoolLayout& pool = *(prefill ? layout.mutable_prefill() : layout.mutable_pool());
      pool.set_replicas(pool.replicas() + 1);
      if (space_.PinnedReplicas(prefill, pool)) entrant->confirmations = INT32_MAX;
    }
    const auto service = space_.Resolve(layout, ServiceSpace::Failures::kWith);
    if (LacksRoom(service.status()) || entrant->confirmations > 1 + kMostCorrections) {
      entrants_.erase(entrant);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(service.status());
    ASSIGN_OR_RETURN(entrant->result, SimulateService(*service, options_, extras_));
    const schema::ServingResult& served = entrant->result.serving();
    entrant->confirmed =
        served.stable() && (served.failures().outages() > 0 ||
                            served.slo_attainment() >= NeededAttainment(space_.serving()));
    Rank();
    return absl::OkStatus();
  }

  absl::Status ConfirmLeaders() {
    progress_.Report("Confirming the leaders", 1);
    for (;;) {
      const auto end = entrants_.begin() + std::min<int64_t>(request_.leaders, entrants_.size());
      const auto open = std::ranges::find(entrants_.begin(), end, false, &Entrant::confirmed);
      if (open != end) {
        RETURN_IF_ERROR(Confirm(open));
        continue;
      }
      for (auto leader = entrants_.begin(); leader != end; ++leader)
        outcome_.leaders.push_back(std::move(leader->result));
      return absl::OkStatus();
    }
  }

  const ServiceSpace& space_;
  const PlanRequest& request_;
  ServiceExtras extras_;
  OuterProgress progress_;
  Options options_;
  std::vector<OpenLayout> one_pool_;
  std::vector<Entrant> entrants_;  // Best first.
  ServiceSearchOutcome outcome_;
};

}  // namespace

double HourlyScore(const schema::Result& result, const PlanRequest& request) {
  return result.cost().time_s() > 0 ? ScoreOfCost(result.cost(), request) : 0;
}

absl::StatusOr<ServiceSearchOutcome> SearchService(const ServiceSpace& space,
                                                   const PlanRequest& request,
                                                   const Options& options,
                                                   const ServiceExtras& extras) {
  return ServiceSearch(space, request, options, extras).Run();
}

}  // namespace goodputsim::scenarios
