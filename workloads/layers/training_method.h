// Which weights a job trains, and how it updates them. scenarios/schema/job.proto explains each.
#pragma once

#include <cstdint>
#include <vector>

namespace goodputsim::workloads {

enum class OptimizerKind : uint8_t { kAdam, kAdam8Bit, kMuon, kSgd };

struct Optimizer {
  OptimizerKind kind = OptimizerKind::kAdam;
  bool sgd_momentum = false;
  bool master_weights = true;
  bool master_remainders = false;
  double moment_bytes = 4;
  bool in_backward = false;
};

// What a matrix of weights is for. A user can name the first seven.
enum class Projection : uint8_t {
  kQuery,
  kKey,
  kValue,
  kOutput,
  kGate,
  kUp,
  kDown,
  kKeyAndValue,  // One matrix for both.
  kOther,
  kScores,  // A router or the output layer: never adapted, quantised or orthogonalised.
};

enum class BasePrecision : uint8_t { kUnquantised, k8Bit, k4Bit };

// Low-rank adaptation (Hu et al., 2021), on a quantised model as in QLoRA (Dettmers et al., 2023).
struct Lora {
  bool in_use() const { return rank > 0; }

  int rank = 0;
  std::vector<Projection> targets = {};  // Empty: all.
  BasePrecision base = BasePrecision::kUnquantised;
};

}  // namespace goodputsim::workloads
