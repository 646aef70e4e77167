// Fine-tuning against the table of optimisations in torchtune's README (pytorch/torchtune, 2024):
// Llama 3.2 3B on one A100, in pure bf16. No constant is fitted to it.
//
// 8-bit Adam was measured to slow the step. Here it shortens it, as its kernels move fewer bytes.
#include "scenarios/validate/measurements.h"

#include <cmath>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/validate/point_by_point.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kTorchtuneScenario[] = R"(
cluster: {accelerator: a100-80gb, nodes: 1, accelerators_per_node: 1}
job:
  model: {layers: 28, hidden: 3072, ffn: 8192, heads: 24, kv_heads: 8, vocab: 128256,
          gated_mlp: true, tied_embeddings: true}
  framework: torchtune
  sequence_length: 4096
  micro_batch: 2
  global_batch: 2
  recompute: full
  master_weights: false
)";

struct TorchtuneRun {
  const char* name;
  std::vector<Setting> changes;  // To the run before it.
  double peak_gib;
  double tokens_per_s;
};

std::vector<TorchtuneRun> TorchtuneRuns() {
  return {{"full", {}, 24.9, 7210},
          {"optimizer in backward, offload",
           {{"job.optimizer_in_backward", "true"}, {"job.offload", "activations"}},
           21.8,
           7301},
          {"8-bit Adam", {{"job.optimizer", "adam_8bit"}}, 17.6, 6960},
          {"LoRA",
           {{"job.optimizer", "adam"},
            {"job.lora", "{rank: 64, targets: [query, value, output, gate, up, down]}"}},
           8.5,
           8210},
          {"QLoRA", {{"job.lora.base_precision", "4-bit"}}, 4.6, 8035}};
}

}  // namespace

absl::Status MeasureFineTuning(const Options& options, schema::Validation& validation) {
  schema::Accuracy memory;
  schema::Accuracy speed;
  std::vector<Setting> settings;
  for (const TorchtuneRun& run : TorchtuneRuns()) {
    settings.insert(settings.end(), run.changes.begin(), run.changes.end());
    ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(kTorchtuneScenario, settings));
    ASSIGN_OR_RETURN(const schema::Result result, Simulate(scenario, options));
    schema::Accuracy::Point point;
    point.set_id(run.name);
    point.set_series("torchtune");
    schema::Accuracy::Point& bytes = *memory.add_points() = point;
    bytes.set_predicted_bytes(result.memory().allocated_bytes());
    bytes.set_measured_bytes(std::ldexp(run.peak_gib, 30));
    point.set_predicted_s(result.step().time_s());
    point.set_measured_s(result.step().tokens() / run.tokens_per_s);
    *speed.add_points() = point;
  }
  *validation.add_accuracy() = PointByPoint("Fine-tuning memory", memory, 0.15);
  *validation.add_accuracy() = PointByPoint("Fine-tuning steps", speed, std::nullopt);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
