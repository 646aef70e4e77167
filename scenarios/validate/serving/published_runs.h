// The runs of builtin/data/serving_runs.csv. Each row is loaded and resolved as a user's scenario
// is, and an empty cell leaves its key to the default.
//
//   inferencex      SemiAnalysis's InferenceMAX and InferenceX, through denosys/InferenceMAX
//                   f429381010 and ai-dynamo/aiconfigurator 095f58a51c: closed loops, and nearly
//                   all the runs with two pools
//   aiconfigurator  NVIDIA, in the same repository: closed loops, without their launch flags
//   trtllm-docs     NVIDIA/TensorRT-LLM 00f37686aa and 03e27c7d5f: throughput of one large batch
//   rocm-vllm       ROCm/vllm 040de12d45: the same, and small batches, on MI300X
//
// Where the number of requests is not stated, each client sends ten. Simulated clients with equal
// lengths stay in waves, of which aiconfigurator measured far less. Two H100 runs queued as if
// their cache held half as much. Experts' arithmetic and traffic are fitted at about twice the
// kernel model's time; uneven routing beyond chance is not simulated, and probably hides there.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/serving_fit.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

struct PublishedService {
  bool has_two_pools() const { return service.pools.size() > 1; }
  // As the log of a ratio. Where only the throughput was measured, that stands for the step.
  double StepError(const schema::ServingFit::Figures& predicted) const {
    return std::log(measured.tpot_s() > 0
                        ? predicted.tpot_s() / measured.tpot_s()
                        : measured.output_tokens_per_s() / predicted.output_tokens_per_s());
  }

  std::string id;
  std::string source;
  ResolvedService service;
  schema::ServingFit::Figures measured;  // 0 where the source gives none.
};

absl::StatusOr<std::vector<PublishedService>> PublishedServices(int threads);

absl::StatusOr<schema::ServingFit::Figures> PredictFigures(const ResolvedService& service);

}  // namespace goodputsim::scenarios
