// Token exchanges against the training kernels of DeepEP (deepseek-ai/DeepEP, README of April
// 2025): H800s at 400 Gb/s, 4,096 tokens, FP8 dispatch. No constant is fitted to them.
//
// DeepEP gives bandwidths. Within a node they count one copy of a token for each rank that it
// visits, and beyond one a copy for each node, the sender's own included. Its test makes a group of
// each node's experts, and lets a token pick four.
#include "scenarios/validate/measurements.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/load.h"
#include "scenarios/files/model_shape.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/point_by_point.h"
#include "sim/base/status.h"
#include "workloads/models/token_spread.h"

namespace goodputsim::scenarios {
namespace {

struct DeepEpRun {
  int ranks;
  double dispatch_bytes_per_s;
  double combine_bytes_per_s;
};

constexpr DeepEpRun kDeepEpRuns[] = {
    {8, 153e9, 158e9}, {16, 43e9, 43e9}, {32, 58e9, 57e9}, {64, 51e9, 50e9}};

absl::StatusOr<schema::Scenario> OneExpertLayerOn(int nodes) {
  return ParseScenario(absl::StrFormat(R"(
cluster: {accelerator: h800, nodes: %d}
job:
  model: {layers: 1, hidden: 7168, heads: 56, vocab: 1024, experts: 256, top_k: 8,
          expert_ffn: 2048, expert_groups: %d, top_groups: %d}
  sequence_length: 4096
  microbatches: 1
  parallelism: {expert: %d}
  routing: {deduplicate: true, dispatch_precision: fp8}
)",
                                       nodes, nodes, std::min(nodes, 4), 8 * nodes));
}

// The exchanges of the step's forward pass, each with the network to itself.
absl::StatusOr<std::vector<double>> ExchangeSeconds(const workloads::PreparedStep& step) {
  using workloads::Item;
  std::vector<double> seconds;
  for (const workloads::Unit& unit : step.job().Staged(workloads::FreeTransfers).units) {
    for (const Item& item : unit.forward.items) {
      if (item.kind != Item::Kind::kPost || item.channel != workloads::Channel::kExpert) continue;
      ASSIGN_OR_RETURN(const Duration time,
                       UncontendedTime(item.transfer, step.network(), step.site().placement));
      seconds.push_back(time.seconds());
    }
  }
  return seconds;
}

}  // namespace

absl::Status MeasureExpertTraffic(const Options& options, schema::Validation& validation) {
  schema::Accuracy accuracy;
  for (const DeepEpRun& run : kDeepEpRuns) {
    const int nodes = run.ranks / 8;
    ASSIGN_OR_RETURN(const schema::Scenario scenario, OneExpertLayerOn(nodes));
    ASSIGN_OR_RETURN(const Resolved resolved, Resolve(scenario));
    ASSIGN_OR_RETURN(const workloads::PreparedStep step, PrepareStep(resolved, options));
    ASSIGN_OR_RETURN(const std::vector<double> seconds, ExchangeSeconds(step));
    GOODPUT_CHECK(seconds.size() == 2);
    const double values =
        4096.0 * 7168 *
        MeanPlacesOfToken(TransformerOf(resolved.scenario.job().model()), nodes > 1 ? nodes : 8);
    const auto add = [&](const char* series, double predicted_s, double measured_s) {
      schema::Accuracy::Point& point = *accuracy.add_points();
      point.set_id(absl::StrCat(series, ", ", run.ranks, " ranks"));
      point.set_series(series);
      point.set_predicted_s(predicted_s);
      point.set_measured_s(measured_s);
    };
    add("dispatch", seconds[0], values * (1 + 4.0 / 128) / run.dispatch_bytes_per_s);
    add("combine", seconds[1], values * 2 / run.combine_bytes_per_s);
  }
  *validation.add_accuracy() = PointByPoint("DeepEP's token exchanges", accuracy, 0.15);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
