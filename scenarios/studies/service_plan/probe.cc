#include "scenarios/studies/service_plan/probe.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/describe.h"
#include "scenarios/studies/service_limits.h"
#include "workloads/serving/batch_timer.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kLifetimesOfLoad = 15;
constexpr double kFewestPlannedRequests = 10'000;
constexpr double kMostPlannedRequests = 1e6;
constexpr double kMostPlannedTokens = 1e9;
// The load is to have room for so many misses, as far as so many requests give it.
constexpr double kCountedMisses = 100;
constexpr double kMostRequestsForMisses = 100'000;

// Each part of a load is so many times as long as the last.
constexpr int64_t kPartGrowth = 5;
constexpr int64_t kShortestPart = 1000;
// A part that is long enough settles the answer if it misses by this factor more, or less.
constexpr double kClearFactor = 5;

// Rejected requests count too.
absl::StatusOr<std::pair<double, double>> MissesAndRequests(const schema::Slo& slo,
                                                            const sim::ServiceModel& model) {
  ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(model));
  int64_t misses = outcome.requests;
  for (const sim::CompletedRequest& request : outcome.completed)
    misses -= MeetsLimits(slo, request) ? 1 : 0;
  return std::pair(static_cast<double>(misses), static_cast<double>(outcome.requests));
}

sim::PoolModel InstantPool(sim::PoolRole role) {
  constexpr double kInstantSeconds = 1e-6;
  return {.role = role,
          .rules = {.max_batch = 128, .max_batch_tokens = 1 << 22},
          .kv = {.grows = false},
          .make_timer = std::bind_front(workloads::MakeLinearTimer, kInstantSeconds, 0.0)};
}

std::shared_ptr<const sim::KvFabric> InstantFabric() {
  auto fabric = std::make_shared<sim::KvFabric>();
  fabric->links = std::make_shared<sim::FlowSystem>();
  fabric->find_path = [](int32_t, int32_t, int32_t, int32_t) -> absl::StatusOr<sim::KvPath> {
    return sim::KvPath{.shares = {}, .max_rate = Bandwidth(1e9)};
  };
  fabric->state_bytes = 1;
  return fabric;
}

}  // namespace

absl::StatusOr<std::optional<int64_t>> FewestThatHold(
    int64_t low, int64_t high, const std::function<absl::StatusOr<bool>(int64_t)>& holds) {
  std::optional<int64_t> fewest;
  for (int64_t stride = 1, asked = 0; low <= high; stride *= ++asked > 1 ? 2 : 1) {
    const int64_t count = fewest ? (low + high) / 2 : std::min(low + stride - 1, high);
    ASSIGN_OR_RETURN(const bool enough, holds(count));
    if (enough) {
      fewest = count;
      high = count - 1;
    } else {
      low = count + 1;
    }
  }
  return fewest;
}

int64_t RequestsOfLoad(const sim::Load& load) {
  return load.rate_per_s > 0 && std::isfinite(load.duration_s)
             ? std::llround(load.rate_per_s * load.duration_s)
             : load.requests;
}

int64_t EnoughRequests(const ResolvedService& service, double lifetime_s) {
  const sim::Load& load = service.model.load;
  if (load.rate_per_s == 0 || load.swing > 0) return 0;
  const schema::Slo& slo = service.serving().slo();
  const double tokens = std::clamp<double>(load.output.mean, load.output.min, load.output.max);
  // A limit that is far above any step's time says nothing of how long requests take.
  constexpr double kSlowTokenSeconds = 0.1;
  double allowed_s = slo.has_tpot() ? std::min(slo.tpot(), kSlowTokenSeconds) * tokens : 0;
  if (slo.has_latency() && service.serving().has_model()) {
    allowed_s = std::min(
        {slo.latency(), kSlowTokenSeconds * tokens, slo.has_tpot() ? allowed_s : slo.latency()});
  }
  const double for_misses =
      std::min(kMostRequestsForMisses, kCountedMisses / (1 - NeededAttainment(service.serving())));
  const double enough =
      std::max({kFewestPlannedRequests, for_misses,
                kLifetimesOfLoad * load.rate_per_s * std::max(lifetime_s, allowed_s)});
  // The clock holds some decades.
  constexpr double kLongestPlannedSeconds = 10 * 365 * 86400.0;
  return std::llround(std::min({enough, kMostPlannedRequests, kMostPlannedTokens / tokens,
                                kLongestPlannedSeconds * load.rate_per_s}));
}

absl::StatusOr<bool> AttainsLimits(const ServiceSpace& space, sim::ServiceModel model) {
  const schema::Slo& slo = space.serving().slo();
  const double needed = NeededAttainment(space.serving());

  // Without a limit, only a request that never fits can miss, and the load's start shows those.
  if (!LimitsLatency(slo) && !model.queue_limit && model.load.trace == nullptr) {
    model.load.requests = std::min(model.load.requests, kShortestPart);
  }
  const int64_t whole = std::min(model.load.requests, RequestsOfLoad(model.load));
  const int64_t enough = model.autoscale ? 0 : EnoughRequests(space.outline());
  int64_t parts = 1;
  while (!model.load.is_closed() && whole / (parts * kPartGrowth) >= kShortestPart)
    parts *= kPartGrowth;
  for (; parts > 1; parts /= kPartGrowth) {
    sim::ServiceModel start = model;
    start.load.requests = whole / parts;
    ASSIGN_OR_RETURN(const auto counts, MissesAndRequests(slo, start));
    const auto [misses, requests] = counts;
    // Those that come later take nothing back.
    if (misses > (1 - needed) * static_cast<double>(whole)) return false;
    if (enough == 0 || start.load.requests < enough) continue;
    if (misses > kClearFactor * (1 - needed) * requests) return false;
    if (kClearFactor * misses < (1 - needed) * requests) return true;
  }
  ASSIGN_OR_RETURN(const auto counts, MissesAndRequests(slo, model));
  return (counts.second - counts.first) / counts.second >= needed;
}

PoolProbe::PoolProbe(const ServiceSpace& space, PoolLayout layout, sim::ServiceModel model,
                     size_t own)
    : space_(&space),
      layout_(std::move(layout)),
      model_(std::move(model)),
      own_(own),
      room_(model_.pools[own].replicas) {}

absl::StatusOr<PoolProbe> PoolProbe::Of(const ServiceSpace& space, const PoolLayout& layout,
                                        sim::PoolRole role) {
  using enum sim::PoolRole;
  ASSIGN_OR_RETURN(ResolvedService service,
                   space.Resolve(OnePool(layout), ServiceSpace::Failures::kWithout));
  sim::ServiceModel& model = service.model;
  if (role == kServe) return PoolProbe(space, layout, std::move(model), 0);
  model.fabric = InstantFabric();
  model.request_s += space.serving().engine().costs().two_pools_time();
  model.prefill_sends_first_token =
      space.serving().has_prefill() &&
      Is(space.serving().prefill().first_token(), FirstTokenPool::kPrefill);
  model.pools[0].role = role;
  if (role == kDecode) {
    model.pools[0].rules.prefix_cache = false;
    model.pools.push_back(InstantPool(kPrefill));
    return PoolProbe(space, layout, std::move(model), 0);
  }
  model.pools[0].rules.draft_tokens = 0;
  model.pools.insert(model.pools.begin(), InstantPool(kDecode));
  model.autoscale.reset();
  return PoolProbe(space, layout, std::move(model), 1);
}

int64_t PoolProbe::KvTokens() const {
  const sim::KvLayout& kv = model_.pools[own_].kv;
  return kv.capacity_tokens();
}

double PoolProbe::MeanPrompt() const { return FiguresOf(model_.load).input_tokens; }

sim::ServiceModel PoolProbe::ModelWith(int64_t replicas) const {
  sim::ServiceModel model = model_;
  model.pools[own_].replicas = static_cast<int32_t>(replicas);
  return model;
}

absl::StatusOr<bool> PoolProbe::MissesWhenIdle() {
  // Three standard deviations of a share of so many.
  constexpr int64_t kIdleRequests = 100;
  constexpr double kChance = 0.15;
  // The start of a trace, or of a cache, does not stand for the rest.
  if (model_.load.trace != nullptr || model_.load.prefix_tokens > 0) return false;
  sim::ServiceModel model = ModelWith(1);
  model.autoscale.reset();
  model.load.clients = 1;
  model.load.requests = std::min(kIdleRequests, RequestsOfLoad(model_.load));
  model.load.duration_s = INFINITY;
  ASSIGN_OR_RETURN(const auto counts, MissesAndRequests(space_->serving().slo(), model));
  return counts.first / counts.second > 1 - NeededAttainment(space_->serving()) + kChance;
}

absl::StatusOr<double> PoolProbe::ReplicasOfLoad() {
  if (replicas_of_load_) return *replicas_of_load_;
  const LoadFigures load = FiguresOf(model_.load);
  if (!load.rate_per_s) return 0;
  ASSIGN_OR_RETURN(const double of_one, CapacityOf(ModelWith(1)));
  replicas_of_load_ = *load.rate_per_s / of_one;
  // Behind that router, the more replicas there are, the more prefixes their caches hold. So it is
  // measured again at the most that the first figure rules out.
  const auto most = static_cast<int64_t>(std::min<double>(*replicas_of_load_, room_));
  if (most > 1 && model_.router == sim::RouterKind::kPrefixAware &&
      model_.pools[own_].rules.prefix_cache) {
    ASSIGN_OR_RETURN(const double of_most, CapacityOf(ModelWith(most)));
    replicas_of_load_ = std::min(*replicas_of_load_, *load.rate_per_s * most / of_most);
  }
  return *replicas_of_load_;
}

absl::StatusOr<int64_t> PoolProbe::FewestStable() {
  ASSIGN_OR_RETURN(double replicas, ReplicasOfLoad());
  // A queue limit keeps any number stable, by rejecting what they cannot hold.
  if (model_.queue_limit) replicas *= NeededAttainment(space_->serving());
  const int64_t fewest = std::llround(std::floor(std::min<double>(replicas, room_))) + 1;
  return model_.autoscale ? std::max<int64_t>(fewest, model_.autoscale->min_replicas) : fewest;
}

absl::StatusOr<bool> PoolProbe::Attains(int64_t replicas) {
  return AttainsLimits(*space_, ModelWith(replicas));
}

}  // namespace goodputsim::scenarios
