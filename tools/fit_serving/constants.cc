#include "tools/fit_serving/constants.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"

namespace goodputsim::tools {
namespace {

enum class Needs : uint8_t { kNothing, kExperts, kLatent, kFp4, kTensor, kDispatch, kTwoPools };

struct Constant {
  const char* key;
  double start;
  // Of the three terms. A cost of the engine has none for the architecture.
  double spread;
  double engine_spread;
  double architecture_spread;
  Needs needs = Needs::kNothing;
};

constexpr Constant kConstants[] = {
    {"request_time", 15e-3, 0.7, 0.4, 0},
    {"two_pools_time", 100e-3, 1, 0.5, 0, Needs::kTwoPools},
    {"prompt_token_time", 2e-6, 1, 0.5, 0},
    {"step_time", 2e-3, 0.7, 0.5, 0},
    {"sequence_time", 10e-6, 1, 0.5, 0},
    {"launch_time", 300e-6, 0.7, 0.3, 0},
    {"expert_launch_time", 300e-6, 1, 0.5, 0, Needs::kExperts},
    {"layer_kernels", 6, 0.5, 0.4, 0},
    {"expert_kernels", 6, 0.7, 0.4, 0, Needs::kExperts},
    {"latent_kernels", 4, 0.7, 0.4, 0, Needs::kLatent},
    {"elementwise_traffic", 1.3, 0.5, 0.4, 0},
    {"arithmetic", 1, 0.2, 0.08, 0.15},
    {"fp4_arithmetic", 1, 0.3, 0.08, 0.01, Needs::kFp4},
    {"weights", 1, 0.15, 0.08, 0.15},
    {"expert_arithmetic", 1, 0.5, 0.25, 0.25, Needs::kExperts},
    {"expert_weights", 1, 0.2, 0.15, 0.15, Needs::kExperts},
    {"prefill_attention", 1, 0.3, 0.2, 0.3},
    {"decode_attention", 1, 0.3, 0.15, 0.25},
    {"latent_attention", 1, 0.4, 0.15, 0.25, Needs::kLatent},
    {"latency", 1, 0.3, 0.01, 0.3},
    {"all_reduce_latency", 0.6, 0.5, 0.3, 0.3, Needs::kTensor},
    {"all_reduce", 1, 0.3, 0.15, 0.3, Needs::kTensor},
    {"dispatch_latency", 1, 0.7, 0.4, 0.3, Needs::kDispatch},
    {"dispatch", 1, 0.5, 0.3, 0.3, Needs::kDispatch},
    {"expert_spread", 0.7, 0.5, 0.01, 0.01, Needs::kExperts},
};
constexpr size_t kCount = std::size(kConstants);

size_t EngineTerm(size_t constant, size_t engine) { return (1 + engine) * kCount + constant; }
size_t ArchitectureTerm(size_t constant, size_t architecture) {
  return EngineTerm(constant, kEngines.size() + architecture);
}

size_t EngineOf(const scenarios::ResolvedService& service) {
  return std::ranges::find(kEngines, service.serving().engine().name()) - kEngines.begin();
}

size_t ArchitectureOf(const scenarios::ResolvedService& service) {
  return std::ranges::find(kArchitectures,
                           service.scenario.cluster().accelerator().architecture()) -
         kArchitectures.begin();
}

void SetConstant(const char* key, double value, google::protobuf::Message& message) {
  message.GetReflection()->SetDouble(&message, message.GetDescriptor()->FindFieldByName(key),
                                     std::stod(absl::StrFormat("%.3g", value)));
}

}  // namespace

size_t ConstantCount() { return kCount; }

std::vector<std::vector<size_t>> TermsOf(const scenarios::ResolvedService& service) {
  std::vector<std::vector<size_t>> terms;
  for (size_t i = 0; i < kCount; ++i) {
    terms.push_back({i, EngineTerm(i, EngineOf(service))});
    if (kConstants[i].architecture_spread > 0)
      terms.back().push_back(ArchitectureTerm(i, ArchitectureOf(service)));
  }
  return terms;
}

std::vector<double> TermSpreads() {
  std::vector<double> spreads(ArchitectureTerm(0, kArchitectures.size()), 1);
  for (size_t i = 0; i < kCount; ++i) {
    spreads[i] = kConstants[i].spread;
    for (size_t engine = 0; engine < kEngines.size(); ++engine)
      spreads[EngineTerm(i, engine)] = kConstants[i].engine_spread;
    for (size_t a = 0; a < kArchitectures.size() && kConstants[i].architecture_spread > 0; ++a)
      spreads[ArchitectureTerm(i, a)] = kConstants[i].architecture_spread;
  }
  return spreads;
}

bool Affects(size_t constant, const scenarios::ResolvedService& service) {
  return std::ranges::any_of(service.pools, [&](const scenarios::ResolvedPool& pool) {
    const workloads::Deployment& one = pool.deployment;
    const std::array has = {true,
                            one.model.experts > 0,
                            one.model.is_latent(),
                            one.precision == workloads::Precision::kFp4,
                            one.layout.tensor > 1,
                            one.layout.attention_ranks() > 1,
                            service.pools.size() > 1};
    return has[Index(kConstants[constant].needs)];
  });
}

schema::EngineCosts EngineCostsAt(std::span<const double> point, size_t engine) {
  schema::EngineCosts costs;
  for (size_t i = 0; i < kCount; ++i) {
    const Constant& constant = kConstants[i];
    const double own = std::exp(point[EngineTerm(i, engine)]);
    if (constant.architecture_spread > 0) {
      SetConstant(constant.key, own, *costs.mutable_kernels());
    } else {
      SetConstant(constant.key, constant.start * std::exp(point[i]) * own, costs);
    }
  }
  return costs;
}

schema::ServingKernels KernelsAt(std::span<const double> point, size_t architecture) {
  schema::ServingKernels kernels;
  for (size_t i = 0; i < kCount; ++i) {
    if (kConstants[i].architecture_spread == 0) continue;
    SetConstant(kConstants[i].key,
                kConstants[i].start * std::exp(point[i] + point[ArchitectureTerm(i, architecture)]),
                kernels);
  }
  return kernels;
}

void Apply(std::span<const double> point, scenarios::ResolvedService& service) {
  schema::Serving& serving = *service.scenario.mutable_serving();
  *serving.mutable_engine()->mutable_costs() = EngineCostsAt(point, EngineOf(service));
  *serving.mutable_kernels() = KernelsAt(point, ArchitectureOf(service));
  Reprice(service);
}

}  // namespace goodputsim::tools
