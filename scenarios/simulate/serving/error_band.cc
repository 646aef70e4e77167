// How far a real service may lie from the simulated one.
//
// Steps may be off by the factor that nine in ten measured runs stay within when their source is
// left out of the fit, and by more for what no run covers. The service is simulated again with
// steps that much slower and faster, so the band widens near saturation as real errors do. The
// first token has an error of its own on top.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "google/protobuf/text_format.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "scenarios/simulate/serving/choices.h"
#include "scenarios/simulate/serving/describe.h"
#include "sim/base/parallel.h"

namespace goodputsim::scenarios {
namespace {

// For each thing that no measured run has, as the log of a ratio. It is a judgement.
constexpr double kUnmeasuredError = 0.15;
// A calibration sees few runs, so it vouches for no less than this.
constexpr double kLeastCalibratedError = 0.1;

bool IsCalibrated(const schema::Scenario& scenario) {
  return std::ranges::count(scenario.serving().engine().calibrated_on(),
                            scenario.cluster().accelerator().name()) > 0;
}

std::vector<std::string> UnmeasuredFeatures(const ResolvedService& service) {
  const schema::Serving& serving = service.serving();
  const workloads::Deployment& deployment = service.pools[0].deployment;
  const workloads::KvBytes cache = workloads::KvBytesOf(deployment, 1);
  const std::string& accelerator = service.scenario.cluster().accelerator().name();
  const auto any_pool = [&](auto has) { return std::ranges::any_of(service.pools, has); };
  const std::pair<bool, std::string> features[] = {
      {std::ranges::count(RecordedServingFit().accelerators(), accelerator) == 0 &&
           !IsCalibrated(service.scenario),
       "this accelerator"},
      {any_pool([](const ResolvedPool& pool) { return pool.deployment.layout.pipeline > 1; }),
       "pipeline parallelism"},
      {serving.has_speculation(), "speculative decoding"},
      {deployment.weight_bytes < 2 && workloads::OperandBytes(deployment.precision) == 2,
       "weights that are narrower than their matmuls"},
      {deployment.kv_bytes < 1, "a KV cache in 4 bits"},
      {service.model.pools[0].attention_window > 0, "windowed or sparse attention"},
      {cache.state > 0, "recurrent layers"},
      {deployment.largest_graph == 0, "decoding without CUDA graphs"},
      {deployment.model.experts > 0 &&
           service.scenario.cluster().accelerator().architecture().starts_with("cdna") &&
           !IsCalibrated(service.scenario),
       "experts on AMD accelerators"}};
  std::vector<std::string> names;
  for (const auto& [present, name] : features) {
    if (present) names.push_back(name);
  }
  return names;
}

double StepError(const ResolvedService& service, double measured, int unmeasured) {
  const schema::Scenario& scenario = service.scenario;
  const schema::ServingEngine& engine = scenario.serving().engine();
  if (IsCalibrated(scenario))
    measured = std::hypot(kLeastCalibratedError, std::log1p(engine.calibration_error()));
  return std::hypot(std::hypot(measured, kUnmeasuredError * std::sqrt(unmeasured)),
                    BorrowedError(scenario),
                    UnderPowerLimit(scenario.cluster(), scenario.cluster().accelerator()).error);
}

void Span(double a, double b, double value, schema::ServingResult::Interval& interval) {
  interval.set_low(std::min({a, b, value}));
  interval.set_high(std::max({a, b, value}));
}

}  // namespace

bool StaysInWaves(const sim::Load& load) {
  return load.is_closed() && load.think_s == 0 &&
         load.output.family == sim::TokenDistribution::Family::kFixed;
}

const schema::ServingFit& RecordedServingFit() {
  static const schema::ServingFit kFit = [] {
    schema::ServingFit fit;
    GOODPUT_CHECK(google::protobuf::TextFormat::ParseFromString(
        std::string(BuiltinFiles().at("data/serving_fit.textproto")), &fit));
    return fit;
  }();
  return kFit;
}

absl::Status AddErrorBand(const ResolvedService& service, const Options& options,
                          schema::ServingResult& result) {
  const schema::ServingFit::Errors& errors =
      service.pools.size() > 1 ? RecordedServingFit().two_pools() : RecordedServingFit().one_pool();
  schema::ServingResult::ErrorBand& band = *result.mutable_error_band();
  for (const std::string& feature : UnmeasuredFeatures(service)) band.add_widened_by(feature);
  const double step = StepError(service, errors.step(), band.widened_by_size());
  const double first_token_error = service.pools.size() == 1 && StaysInWaves(service.model.load)
                                       ? RecordedServingFit().first_token_in_waves()
                                       : errors.first_token();
  const double own =
      std::sqrt(std::max(0.0, std::pow(first_token_error, 2) - std::pow(errors.step(), 2)));

  // Faster, slower, and as it is, which is needed only if the load was shortened.
  constexpr std::array kSigns = {-1.0, 1.0, 0.0};
  const sim::ServiceModel shortened = Shortened(service.model);
  const bool is_shorter =
      shortened.load.duration_s < service.model.load.duration_s ||
      shortened.load.requests < std::min(service.model.load.requests, result.requests());
  std::array<schema::ServingResult, 3> runs = {result, result, result};
  RETURN_IF_ERROR(
      TryParallelFor(is_shorter ? 3 : 2, options.threads, [&](size_t i) -> absl::Status {
        sim::ServiceModel model = shortened;
        model.step_factor = std::exp(kSigns[i] * step);
        schema::Slo slo = service.serving().slo();
        // The first token's own error does not grow with a queue.
        if (slo.has_ttft()) {
          const double unqueued_s = result.ttft_s().mean() - result.wait_s().mean();
          slo.set_ttft(slo.ttft() - unqueued_s * std::expm1(kSigns[i] * own));
        }
        ASSIGN_OR_RETURN(const sim::ServiceOutcome outcome, sim::SimulateService(model));
        runs[i] = SummariseRequests(slo, outcome);
        return absl::OkStatus();
      }));

  const auto ratio = [&](size_t i, auto figure) {
    return figure(runs[2]) > 0 && figure(runs[i]) > 0 ? figure(runs[i]) / figure(runs[2]) : 1;
  };
  const auto ttft = [](const auto& run) { return run.ttft_s().mean(); };
  const auto tpot = [](const auto& run) { return run.tpot_s().mean(); };
  const auto tokens = [](const auto& run) { return run.output_tokens_per_s(); };
  const auto around = [&](auto figure, schema::ServingResult::Interval& interval) {
    Span(figure(result) * ratio(0, figure), figure(result) * ratio(1, figure), figure(result),
         interval);
  };
  around(tpot, *band.mutable_tpot_s());
  around(tokens, *band.mutable_output_tokens_per_s());
  const auto first_token = [&](size_t i) {
    return ttft(result) * std::exp(kSigns[i] * std::hypot(std::log(ratio(i, ttft)), own));
  };
  Span(first_token(0), first_token(1), ttft(result), *band.mutable_ttft_s());
  const auto attained = [&](size_t i) {
    return std::clamp(result.slo_attainment() + runs[i].slo_attainment() - runs[2].slo_attainment(),
                      0.0, 1.0);
  };
  Span(attained(0), attained(1), result.slo_attainment(), *band.mutable_slo_attainment());
  if (result.has_capacity_requests_per_s()) {
    const double capacity = result.capacity_requests_per_s();
    Span(capacity * std::exp(-step), capacity * std::exp(step), capacity,
         *band.mutable_capacity_requests_per_s());
  }
  if (result.has_dollars_per_million_tokens()) {
    const double dollars = result.dollars_per_million_tokens();
    // Under autoscaling, slower steps take more replicas.
    const double scaling = service.model.autoscale ? step : 0;
    Span(dollars / ratio(0, tokens) * std::exp(-scaling),
         dollars / ratio(1, tokens) * std::exp(scaling), dollars,
         *band.mutable_dollars_per_million_tokens());
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
