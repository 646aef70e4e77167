#include "scenarios/studies/service_plan/space.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/document.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/cost.h"
#include "scenarios/simulate/serving/resolve.h"
#include "scenarios/simulate/site_power.h"
#include "scenarios/studies/plan/pins.h"
#include "scenarios/studies/service_limits.h"
#include "sim/base/format.h"
#include "workloads/models/transformer.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kReplicasKey[] = "serving.replicas";
constexpr char kSparesKey[] = "serving.spare_replicas";
constexpr char kBatchTokensKey[] = "serving.max_batch_tokens";
constexpr char kKvCapacityKey[] = "serving.kv_capacity_tokens";
constexpr char kPrefillReplicasKey[] = "serving.prefill.replicas";
constexpr char kPrefillBatchTokensKey[] = "serving.prefill.max_batch_tokens";
constexpr std::array kDegrees = {"tensor", "pipeline", "expert"};

constexpr int64_t kUsualPipeline = 4;
constexpr int64_t kDeepestPipeline = 16;
constexpr int64_t kMostDegree = 1024;

std::string DegreeKey(bool prefill, const std::string& degree) {
  return KeyOfPool(prefill) + ".parallelism." + degree;
}

std::vector<std::string> KeysOfServicePlans() {
  std::vector<std::string> keys = {kReplicasKey,   kSparesKey,          kBatchTokensKey,
                                   kKvCapacityKey, kPrefillReplicasKey, kPrefillBatchTokensKey};
  for (const bool prefill : {false, true}) {
    for (const char* degree : kDegrees) keys.push_back(DegreeKey(prefill, degree));
  }
  return keys;
}

absl::StatusOr<std::set<std::string>> PinnedServiceKeys(const std::vector<std::string>& pins) {
  std::set<std::string> pinned;
  for (const std::string& given : pins) {
    const std::string path = FullServicePath(given);
    if (const std::string key = Pins::FullPath(path);
        key.starts_with("job") || key.starts_with("checkpoint")) {
      return BadInput("--pin", given, " applies to training. A service has tensor, pipeline, ",
                      "expert, replicas, spare_replicas, max_batch_tokens and prefill.");
    }
    schema::Scenario scratch;
    RETURN_IF_ERROR(UnsetKey(path, scratch));
    for (const std::string& key : KeysOfServicePlans()) {
      if (absl::StartsWithIgnoreCase(key + ".", path + ".")) pinned.insert(key);
    }
  }
  return pinned;
}

// ResolveService without the pools, since the scenario's own may not fit.
absl::StatusOr<ResolvedService> OutlineOf(schema::Scenario scenario,
                                          std::shared_ptr<const RequestTraceFile> trace) {
  RETURN_IF_ERROR(CheckSectionsOfService(scenario));
  Warnings unheard;
  RETURN_IF_ERROR(FitClusterToSite(scenario, unheard));
  ASSIGN_OR_RETURN(workloads::Network network, ResolveNetwork(scenario, unheard));
  ResolvedService outline = {std::move(scenario), std::move(network), {}, {}, std::move(trace)};
  RETURN_IF_ERROR(ResolveEngine(outline.scenario, unheard));
  RETURN_IF_ERROR(ResolveLoad(outline));
  ResolveCost(outline.scenario);
  return outline;
}

PoolLayout PoolOf(int64_t replicas, const schema::ServingParallelism& degrees, int64_t tokens) {
  PoolLayout pool;
  pool.set_replicas(replicas);
  pool.set_tensor(degrees.tensor());
  pool.set_pipeline(degrees.pipeline());
  pool.set_expert(degrees.expert());
  if (tokens > 0) pool.set_max_batch_tokens(tokens);
  return pool;
}

// `Section` is Serving or PrefillPool.
template <typename Section>
void WritePool(const PoolLayout& pool, Section& section) {
  section.clear_replicas();
  if (pool.replicas() > 0) section.set_replicas(pool.replicas());
  section.mutable_parallelism()->set_tensor(pool.tensor());
  section.mutable_parallelism()->set_pipeline(pool.pipeline());
  section.mutable_parallelism()->set_expert(pool.expert());
  if (pool.has_max_batch_tokens()) section.set_max_batch_tokens(pool.max_batch_tokens());
}

std::string LabelOfPool(const PoolLayout& pool, const char* role) {
  std::string text = absl::StrCat(FormatCount(pool.replicas()), role,
                                  pool.replicas() == 1 ? " replica" : " replicas");
  if (!pool.has_max_batch_tokens()) return text;
  absl::StrAppend(&text, " of tensor ", pool.tensor());
  if (pool.pipeline() > 1) absl::StrAppend(&text, ", pipeline ", pool.pipeline());
  if (pool.expert() > 1) absl::StrAppend(&text, ", expert ", pool.expert());
  return absl::StrCat(text, ", ", FormatCount(pool.max_batch_tokens()), " tokens a step");
}

// The prompt that only this share of the load's are longer than.
int64_t LongPrompt(const sim::Load& load, double share) {
  constexpr int64_t kSampledPrompts = 100'000;
  sim::RequestSource source(load, /*seed=*/0);
  std::vector<int32_t> lengths(std::min(kSampledPrompts, load.requests));
  for (int32_t& length : lengths) length = source.Next().input_tokens;
  const auto place = lengths.begin() + std::llround((1 - share) * (std::ssize(lengths) - 1));
  std::ranges::nth_element(lengths, place);
  return *place;
}

std::vector<int64_t> DivisorsUpTo(int64_t whole, int64_t most) {
  std::vector<int64_t> divisors = {1};
  for (int64_t part = 2; part <= std::min({whole, most, kMostDegree}); ++part) {
    if (whole % part == 0) divisors.push_back(part);
  }
  return divisors;
}

}  // namespace

int64_t ReplicaSize(const PoolLayout& pool) {
  return pool.pipeline() * std::max(pool.tensor(), pool.expert());
}

int64_t AcceleratorsOf(const PoolLayout& pool) { return pool.replicas() * ReplicaSize(pool); }

int64_t AcceleratorsOf(const ServiceLayout& layout) {
  return AcceleratorsOf(layout.pool()) + AcceleratorsOf(layout.prefill());
}

ServiceLayout OnePool(const PoolLayout& pool) {
  ServiceLayout layout;
  *layout.mutable_pool() = pool;
  return layout;
}

ServiceLayout LayoutOfService(const schema::Serving& resolved) {
  ServiceLayout layout =
      OnePool(PoolOf(resolved.replicas(), resolved.parallelism(), resolved.max_batch_tokens()));
  std::string label = LabelOfPool(layout.pool(), resolved.has_prefill() ? " decode" : "");
  if (resolved.has_prefill()) {
    const schema::PrefillPool& prefill = resolved.prefill();
    *layout.mutable_prefill() =
        PoolOf(prefill.replicas(), prefill.parallelism(), prefill.max_batch_tokens());
    absl::StrAppend(&label, "; ", LabelOfPool(layout.prefill(), " prefill"));
  }
  if (resolved.has_spare_replicas()) layout.set_spare_replicas(resolved.spare_replicas());
  if (const int64_t spares = layout.spare_replicas(); spares > 0) {
    absl::StrAppend(&label, "; ", FormatCount(spares),
                    resolved.has_prefill() ? " of each pool" : " of them",
                    spares == 1 ? " is spare" : " are spare");
  }
  layout.set_accelerators(AcceleratorsOf(layout));
  layout.set_label(label);
  return layout;
}

bool LacksMemory(const absl::Status& status) {
  return KeyOf(status).ends_with(".parallelism") &&
         absl::StrContains(status.message(), "does not fit");
}

bool LacksRoom(const absl::Status& status) { return KeyOf(status).ends_with(".replicas"); }

std::string FullServicePath(const std::string& path) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(path), {{"-", "_"}});
  for (const char* degree : kDegrees) {
    if (plain == degree) return DegreeKey(false, degree);
    if (plain == absl::StrCat("prefill.", degree)) return DegreeKey(true, degree);
  }
  for (const std::string& key : KeysOfServicePlans()) {
    if ((key + ".").starts_with("serving." + plain + ".")) return "serving." + plain;
  }
  return path;
}

ServiceSpace::ServiceSpace(schema::Scenario scenario, ResolvedService outline,
                           std::set<std::string> pinned)
    : scenario_(std::move(scenario)), outline_(std::move(outline)), pinned_(std::move(pinned)) {}

absl::StatusOr<ServiceSpace> ServiceSpace::Of(const schema::Scenario& written,
                                              const std::vector<std::string>& pins,
                                              Warnings& warnings) {
  ASSIGN_OR_RETURN(std::set<std::string> pinned, PinnedServiceKeys(pins));
  schema::Scenario scenario = written;
  schema::Serving& serving = *scenario.mutable_serving();
  if (pinned.contains(kReplicasKey) && serving.has_prefill() && !serving.has_replicas()) {
    return BadInput("--pin", "beside a prefill pool, say how many replicas, as in replicas=4.");
  }
  if (!pinned.contains(kBatchTokensKey) && serving.has_model()) serving.clear_max_batch_tokens();
  if (!pinned.contains(kPrefillBatchTokensKey) && serving.has_prefill())
    serving.mutable_prefill()->clear_max_batch_tokens();
  const auto holds = [&](const char* degree) { return pinned.contains(DegreeKey(false, degree)); };
  if (serving.has_kv_capacity_tokens() && serving.has_model() && !pinned.contains(kKvCapacityKey) &&
      !std::ranges::all_of(kDegrees, holds)) {
    serving.clear_kv_capacity_tokens();
    warnings.emplace_back(
        "The plan leaves out serving.kv_capacity_tokens, which suits one layout. To keep it, pin "
        "parallelism.");
  }
  if (!serving.outages().empty()) {
    serving.clear_outages();
    warnings.emplace_back(
        "The plan leaves out serving.outages, which name the replicas of one layout. It adds spare "
        "replicas for `failures`.");
  }
  ASSIGN_OR_RETURN(ResolvedService outline, OutlineOf(scenario, nullptr));
  return ServiceSpace(std::move(scenario), std::move(outline), std::move(pinned));
}

absl::StatusOr<ServiceSpace> ServiceSpace::Enlarged(int64_t accelerators) const {
  if (accelerators <= this->accelerators()) return *this;
  schema::Scenario scenario = scenario_;
  schema::Cluster& cluster = *scenario.mutable_cluster();
  const schema::Cluster& resolved = outline_.scenario.cluster();
  const int64_t per_node = resolved.accelerators_per_node();
  const int64_t unit = std::max(per_node, resolved.scale_up().domain());
  cluster.set_accelerators_per_node(per_node);
  cluster.set_nodes((accelerators + unit - 1) / unit * unit / per_node);
  cluster.clear_site_power_limit();
  cluster.mutable_placement()->clear_nodes();
  absl::StatusOr<ResolvedService> outline = OutlineOf(scenario, outline_.trace);
  if (!outline.ok()) {
    // The fabric may be one that cannot grow, as is that of a scenario which `plan` wrote.
    cluster.mutable_fabric()->clear_tiers();
    outline = OutlineOf(scenario, outline_.trace);
  }
  RETURN_IF_ERROR(outline.status());
  return ServiceSpace(std::move(scenario), *std::move(outline), pinned_);
}

ServiceSpace ServiceSpace::WithRequests(int64_t requests) const {
  ServiceSpace space = *this;
  for (schema::Scenario* scenario : {&space.scenario_, &space.outline_.scenario}) {
    scenario->mutable_serving()->mutable_load()->clear_duration();
    scenario->mutable_serving()->mutable_load()->set_requests(requests);
  }
  space.outline_.model.load.requests = requests;
  space.outline_.model.load.duration_s = INFINITY;
  return space;
}

ServiceSpace ServiceSpace::WithCycleOf(const sim::Load& load) const {
  ServiceSpace space = *this;
  for (schema::Scenario* scenario : {&space.scenario_, &space.outline_.scenario}) {
    scenario->mutable_serving()->mutable_load()->set_duration(load.duration_s);
    scenario->mutable_serving()->mutable_load()->mutable_daily()->set_period(load.period_s);
  }
  space.outline_.model.load = load;
  return space;
}

// A count of replicas means another thing beside a prefill pool.
bool ServiceSpace::FixesPools() const {
  return serving().has_synthetic() || std::ranges::any_of(pinned_, [](const std::string& key) {
           return key == kReplicasKey || key.starts_with("serving.prefill.");
         });
}

bool ServiceSpace::AllowsOnePool() const { return !FixesPools() || !serving().has_prefill(); }
bool ServiceSpace::AllowsTwoPools() const { return !FixesPools() || serving().has_prefill(); }

bool ServiceSpace::SearchesBatchTokens(bool prefill) const {
  return serving().has_model() && !pinned_.contains(kBatchTokensKey) &&
         !(prefill && pinned_.contains(kPrefillBatchTokensKey));
}

std::optional<int64_t> ServiceSpace::PinnedReplicas(bool prefill, const PoolLayout& pool) const {
  if (!pinned_.contains(prefill ? kPrefillReplicasKey : kReplicasKey)) return std::nullopt;
  if (prefill) return serving().prefill().replicas();
  return serving().has_replicas() ? serving().replicas() : accelerators() / ReplicaSize(pool);
}

std::optional<int64_t> ServiceSpace::PinnedSpares() const {
  if (!pinned_.contains(kSparesKey)) return std::nullopt;
  return serving().spare_replicas();
}

int64_t ServiceSpace::UsualBatchTokens(bool prefill) const {
  const int64_t tokens = prefill && serving().has_prefill() ? serving().prefill().max_batch_tokens()
                                                            : serving().max_batch_tokens();
  if (!SearchesBatchTokens(prefill) || serving().engine().chunked_prefill()) return tokens;
  constexpr uint64_t kMostBatchTokens = 1 << 21;
  const auto prompt =
      static_cast<uint64_t>(LongPrompt(outline_.model.load, (1 - NeededAttainment(serving())) / 4));
  return std::max(tokens, static_cast<int64_t>(std::min(kMostBatchTokens, std::bit_ceil(prompt))));
}

std::vector<PoolLayout> ServiceSpace::PoolLayouts(bool prefill) const {
  const PoolLayout own =
      PoolOf(0,
             prefill && serving().has_prefill() ? serving().prefill().parallelism()
                                                : serving().parallelism(),
             UsualBatchTokens(prefill));
  if (serving().has_synthetic()) return {own};
  // A prefill pool without degrees of its own has those of the decode pool, and so their pins.
  const bool follows = !prefill || !scenario_.serving().prefill().has_parallelism();
  const auto values = [&](const char* degree, int64_t given, const std::vector<int64_t>& searched) {
    const bool held = pinned_.contains(DegreeKey(prefill, degree)) ||
                      (follows && pinned_.contains(DegreeKey(false, degree)));
    return held ? std::vector{given} : searched;
  };
  const schema::Model& model = serving().model();
  const int64_t domain = outline_.scenario.cluster().scale_up().domain();
  const auto tensors = values("tensor", own.tensor(), DivisorsUpTo(model.heads(), 2 * domain));
  const auto pipelines =
      values("pipeline", own.pipeline(), DivisorsUpTo(kDeepestPipeline, model.layers()));
  const auto experts = values("expert", own.expert(), DivisorsUpTo(model.experts(), kMostDegree));
  const workloads::Deployment deployment = DeploymentOf(outline_.scenario, false);
  const double memories = workloads::Parameters(deployment.model) * deployment.weight_bytes /
                          outline_.scenario.cluster().accelerator().memory();
  std::vector<PoolLayout> layouts;
  for (const int64_t pipeline : pipelines) {
    for (const int64_t tensor : tensors) {
      for (const int64_t expert : experts) {
        PoolLayout pool = own;
        pool.set_tensor(tensor);
        pool.set_pipeline(pipeline);
        pool.set_expert(expert);
        // An expert is divided by all tensor ranks, or by none.
        const bool usual = expert == 1 || expert >= tensor || experts.size() == 1;
        // A deep pipeline is for weights that would take half the memory of one half as deep.
        if (pipeline > kUsualPipeline && pipelines.size() > 1 &&
            static_cast<double>(ReplicaSize(pool)) > 4 * memories) {
          continue;
        }
        const workloads::ServingLayout degrees = {
            static_cast<int>(tensor), static_cast<int>(pipeline), static_cast<int>(expert)};
        if (usual && ReplicaSize(pool) <= accelerators() &&
            CheckLayout(serving(), degrees, "").ok()) {
          layouts.push_back(std::move(pool));
        }
      }
    }
  }
  return layouts;
}

absl::StatusOr<ResolvedService> ServiceSpace::Resolve(const ServiceLayout& layout,
                                                      Failures failures) const {
  schema::Scenario scenario = scenario_;
  if (failures == Failures::kWithout) scenario.clear_failures();
  schema::Serving& serving = *scenario.mutable_serving();
  WritePool(layout.pool(), serving);
  if (!serving.has_replicas() && accelerators() / ReplicaSize(layout.pool()) > kMostPlannedReplicas)
    serving.set_replicas(kMostPlannedReplicas);
  serving.clear_spare_replicas();
  if (layout.has_spare_replicas()) serving.set_spare_replicas(layout.spare_replicas());
  if (!layout.has_prefill()) {
    serving.clear_prefill();
  } else {
    WritePool(layout.prefill(), *serving.mutable_prefill());
    RETURN_IF_ERROR(Complete(*serving.mutable_prefill(), Places()));
  }
  return ResolveService(std::move(scenario), outline_.trace);
}

}  // namespace goodputsim::scenarios
