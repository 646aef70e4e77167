#include "scenarios/studies/service_plan/staffing.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

namespace goodputsim::scenarios {
namespace {

int64_t MostNeeded(const ServiceSpace& space, bool prefill, const PoolLayout& pool,
                   int64_t accelerators) {
  const int64_t allowed = space.PinnedReplicas(prefill, pool).value_or(kMostPlannedReplicas);
  return std::min(accelerators / ReplicaSize(pool), allowed - space.PinnedSpares().value_or(0));
}

// Shorter steps delay other requests' tokens less, keep a pipeline fuller, and leave more memory.
// Longer ones compute prompts more cheaply, unless a step is long already and holds several.
std::vector<int64_t> OtherBatchTokens(const PoolProbe& probe, bool prefill) {
  constexpr int64_t kFewestBatchTokens = 256;
  constexpr int64_t kMostTriedBatchTokens = 65'536;
  constexpr int64_t kLongStep = 8192;
  const int64_t usual = probe.layout().max_batch_tokens();
  std::vector<int64_t> others;
  if (!prefill || probe.layout().pipeline() > 1 || probe.KvTokens() < 4 * usual)
    others = {usual / 4, usual / 16};
  if (usual < kLongStep || 2 * probe.MeanPrompt() > static_cast<double>(usual))
    others.push_back(4 * usual);
  std::erase_if(others, [](int64_t tokens) {
    return tokens < kFewestBatchTokens || tokens > kMostTriedBatchTokens;
  });
  return others;
}

absl::StatusOr<std::optional<int64_t>> FewestOf(PoolProbe& probe, int64_t most) {
  ASSIGN_OR_RETURN(const int64_t stable, probe.FewestStable());
  return FewestThatHold(stable, most, [&](int64_t replicas) { return probe.Attains(replicas); });
}

// Most others fail at once, so the capacity is measured last.
absl::StatusOr<std::optional<int64_t>> FewestOfOther(PoolProbe& probe, int64_t most) {
  ASSIGN_OR_RETURN(const bool attains, probe.Attains(most));
  if (!attains) return std::optional<int64_t>();
  ASSIGN_OR_RETURN(const int64_t stable, probe.FewestStable());
  if (stable > most) return std::optional<int64_t>();
  ASSIGN_OR_RETURN(const std::optional<int64_t> fewer, FewestOf(probe, most - 1));
  return std::optional(fewer.value_or(most));
}

// The counts of a decode and a prefill pool, in that order.
class PairProbe {
 public:
  using Counts = std::array<int64_t, 2>;

  PairProbe(const ServiceSpace& space, const ServiceLayout& layout, int64_t most_accelerators)
      : space_(space), layout_(layout), most_accelerators_(most_accelerators) {}

  ServiceLayout LayoutWith(Counts counts) const {
    ServiceLayout layout = layout_;
    layout.mutable_pool()->set_replicas(counts[0]);
    layout.mutable_prefill()->set_replicas(counts[1]);
    return layout;
  }

  // Of one pool, beside what the other has.
  int64_t Most(size_t pool, Counts counts) const {
    counts[pool] = 0;
    return MostNeeded(space_, pool == 1, pool == 1 ? layout_.prefill() : layout_.pool(),
                      most_accelerators_ - AcceleratorsOf(LayoutWith(counts)));
  }
  bool Allows(Counts counts) const {
    return counts[0] <= Most(0, counts) && counts[1] <= Most(1, counts);
  }

  absl::StatusOr<bool> Attains(Counts counts) {
    if (const auto known = answers_.find(counts); known != answers_.end()) return known->second;
    const auto service = space_.Resolve(LayoutWith(counts), ServiceSpace::Failures::kWithout);
    if (LacksRoom(service.status()) || LacksMemory(service.status())) return false;
    RETURN_IF_ERROR(service.status());
    ASSIGN_OR_RETURN(const bool attains, AttainsLimits(space_, service->model));
    return answers_[counts] = attains;
  }

  // Both pools grow together, and then each alone takes all that is left.
  absl::StatusOr<std::optional<Counts>> SomeThatAttain(Counts fewest) {
    if (!Allows(fewest)) return std::optional<Counts>();
    std::vector<Counts> tries;
    for (int64_t more = 0; Allows({fewest[0] + more, fewest[1] + more}); more = 2 * more + 1)
      tries.push_back({fewest[0] + more, fewest[1] + more});
    const Counts last = tries.back();
    for (const Counts from : {last, fewest}) {
      tries.push_back({Most(0, from), from[1]});
      tries.push_back({from[0], Most(1, from)});
    }
    for (const Counts counts : tries) {
      ASSIGN_OR_RETURN(const bool attains, Attains(counts));
      if (attains) return std::optional(counts);
    }
    return std::optional<Counts>();
  }

 private:
  const ServiceSpace& space_;
  const ServiceLayout& layout_;
  int64_t most_accelerators_;
  std::map<Counts, bool> answers_;
};

ServiceLayout WithSpareCount(const ServiceSpace& space, ServiceLayout layout,
                             std::optional<int64_t> spares) {
  if (spares) layout.set_spare_replicas(*spares);
  for (const bool prefill : {false, true}) {
    if (prefill && !layout.has_prefill()) break;
    PoolLayout& pool = *(prefill ? layout.mutable_prefill() : layout.mutable_pool());
    pool.set_replicas(
        space.PinnedReplicas(prefill, pool).value_or(pool.replicas() + spares.value_or(0)));
  }
  return layout;
}

absl::StatusOr<bool> IsAvailable(const ServiceSpace& space, const ServiceLayout& layout) {
  absl::StatusOr<ResolvedService> service = space.Resolve(layout, ServiceSpace::Failures::kWith);
  if (LacksRoom(service.status())) return false;
  RETURN_IF_ERROR(service.status());
  // The availability does not depend on the load.
  service->model.load.requests = 1;
  ASSIGN_OR_RETURN(const schema::Result result,
                   SimulateService(*service, {}, {.capacity = false, .error_band = false}));
  return result.serving().availability().service() >= space.serving().slo().availability();
}

}  // namespace

absl::StatusOr<std::optional<PoolLayout>> StaffPool(const ServiceSpace& space, PoolProbe& usual,
                                                    sim::PoolRole role, int64_t most_accelerators) {
  const bool prefill = role == sim::PoolRole::kPrefill;
  int64_t most =
      std::min(usual.room(), MostNeeded(space, prefill, usual.layout(), most_accelerators));
  std::optional<PoolLayout> best;
  const auto keep = [&](const PoolProbe& probe, std::optional<int64_t> replicas) {
    if (!replicas) return;
    best = probe.layout();
    best->set_replicas(*replicas);
    most = *replicas - 1;
  };
  ASSIGN_OR_RETURN(const std::optional<int64_t> replicas, FewestOf(usual, most));
  keep(usual, replicas);
  if (role == sim::PoolRole::kDecode || !space.SearchesBatchTokens(prefill)) return best;
  // A lower ceiling on replicas that scale saves next to nothing.
  if (best && !prefill && space.serving().has_autoscale()) return best;
  ASSIGN_OR_RETURN(const double of_load, usual.ReplicasOfLoad());
  const double fewest = std::max<double>(
      {1, kLeastShareOfCapacityBound * of_load,
       prefill ? 0 : static_cast<double>(space.serving().autoscale().min_replicas())});
  for (const int64_t tokens : OtherBatchTokens(usual, prefill)) {
    if (static_cast<double>(most) < fewest) break;
    PoolLayout layout = usual.layout();
    layout.set_max_batch_tokens(tokens);
    absl::StatusOr<PoolProbe> other = PoolProbe::Of(space, layout, role);
    if (!other.ok()) continue;
    ASSIGN_OR_RETURN(const std::optional<int64_t> fewer, FewestOfOther(*other, most));
    keep(*other, fewer);
  }
  return best;
}

absl::StatusOr<std::optional<ServiceLayout>> StaffTwoPools(const ServiceSpace& space,
                                                           const ServiceLayout& fewest,
                                                           int64_t most_accelerators) {
  PairProbe probe(space, fewest, most_accelerators);
  const PairProbe::Counts least = {fewest.pool().replicas(), fewest.prefill().replicas()};
  ASSIGN_OR_RETURN(std::optional<PairProbe::Counts> counts, probe.SomeThatAttain(least));
  if (!counts) return std::optional<ServiceLayout>();
  // The pool with the larger replicas shrinks first.
  const size_t first = ReplicaSize(fewest.prefill()) > ReplicaSize(fewest.pool()) ? 1 : 0;
  for (const size_t pool : {first, 1 - first}) {
    const auto attains = [&](int64_t replicas) {
      PairProbe::Counts fewer = *counts;
      fewer[pool] = replicas;
      return probe.Attains(fewer);
    };
    ASSIGN_OR_RETURN(const auto fewer, FewestThatHold(least[pool], (*counts)[pool] - 1, attains));
    if (fewer) (*counts)[pool] = *fewer;
  }
  return std::optional(probe.LayoutWith(*counts));
}

absl::StatusOr<std::optional<ServiceLayout>> WithSpares(const ServiceSpace& space,
                                                        const ServiceLayout& needed) {
  if (!space.outline().scenario.has_failures() || !space.serving().has_slo())
    return std::optional(WithSpareCount(space, needed, space.PinnedSpares()));
  const int64_t sizes = ReplicaSize(needed.pool()) + ReplicaSize(needed.prefill());
  const int64_t most = std::min((space.accelerators() - AcceleratorsOf(needed)) / sizes,
                                kMostPlannedReplicas - needed.pool().replicas());
  std::optional<int64_t> given = space.PinnedSpares();
  for (const bool prefill : {false, true}) {
    const PoolLayout& pool = prefill ? needed.prefill() : needed.pool();
    if (prefill && !needed.has_prefill()) break;
    if (const std::optional<int64_t> replicas = space.PinnedReplicas(prefill, pool))
      given = std::min(given.value_or(INT64_MAX), *replicas - pool.replicas());
  }
  const auto available = [&](int64_t spares) {
    return IsAvailable(space, WithSpareCount(space, needed, spares));
  };
  ASSIGN_OR_RETURN(const std::optional<int64_t> spares,
                   FewestThatHold(given.value_or(0), given.value_or(most), available));
  if (!spares) return std::optional<ServiceLayout>();
  return std::optional(WithSpareCount(space, needed, spares));
}

}  // namespace goodputsim::scenarios
