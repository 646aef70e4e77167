// The words among which a key chooses, as enums. A scenario holds the words, which the loader has
// checked. Code names the enumerators, so that a misspelt choice does not compile.
//
//   const Recompute recompute = ChoiceOf<Recompute>(job.recompute());
//   if (Is(tier.mode(), CheckpointMode::kBlocking)) tier.set_mode(WordFor(CheckpointMode::kAsync));
//
// Fabrics, schedules, collective algorithms and checkpoint policies carry their own names: see
// FindFabricKind, FindSchedule, FindAlgorithm and FindCheckpointPolicy.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "sim/failures/fault.h"
#include "sim/failures/time_distribution.h"
#include "sim/network/congestion.h"
#include "topology/cluster/failure_domains.h"
#include "topology/cluster/placement.h"
#include "workloads/collectives/library.h"
#include "workloads/layers/transformer_job.h"
#include "workloads/memory/footprint.h"

namespace goodputsim::scenarios {

using topology::Component;
using workloads::AttentionKernels;
using workloads::BasePrecision;
using workloads::MemoryVerdict;
using workloads::MixedPrecision;
using workloads::OptimizerKind;
using workloads::Precision;
using workloads::Projection;
using workloads::Recompute;
using workloads::RecomputePart;
using Distribution = sim::TimeDistribution::Family;
using PlacementKind = topology::PlacementSpec::Kind;

enum class ChakraCompute : uint8_t { kRecorded, kRoofline };
enum class ChakraDependencies : uint8_t { kAuto, kData, kAll };
enum class CheckpointMode : uint8_t { kBlocking, kAsync, kPeerMemory };
enum class ContextExchange : uint8_t { kRing, kAllToAll };
enum class CostBasis : uint8_t { kOwned, kRental };
enum class DispatchPrecision : uint8_t { kUnquantised, kFp8 };
enum class GradientPrecision : uint8_t { k16Bit, kFp32 };
enum class LateWork : uint8_t { kDropped, kKept };
enum class LibraryKind : uint8_t { kNccl, kIdeal };
enum class Offloaded : uint8_t { kOptimizer, kActivations, kWeights };
enum class OuterOptimizer : uint8_t { kNesterov, kAverage };
enum class Peers : uint8_t { kSpread, kAdjacent };
enum class PlanObjective : uint8_t { kTime, kCost, kEnergy };
enum class WhenEmpty : uint8_t { kWait, kShrink };

// Each enum's words, in its order. A test holds them against the schema.
constexpr auto Spelling(AttentionKernels) { return "native portable flash2 flash3 cudnn sdpa"; }
constexpr auto Spelling(workloads::Axis) { return "tensor context data pipeline"; }
constexpr auto Spelling(BasePrecision) { return "unquantised 8-bit 4-bit"; }
constexpr auto Spelling(ChakraCompute) { return "recorded roofline"; }
constexpr auto Spelling(ChakraDependencies) { return "auto data all"; }
constexpr auto Spelling(CheckpointMode) { return "blocking async peer_memory"; }
constexpr auto Spelling(Component) { return "accelerator node nic link switch rack job"; }
constexpr auto Spelling(sim::Congestion::Model) { return "none pfc dcqcn"; }
constexpr auto Spelling(ContextExchange) { return "ring all_to_all"; }
constexpr auto Spelling(CostBasis) { return "owned rental"; }
constexpr auto Spelling(DispatchPrecision) { return "unquantised fp8"; }
constexpr auto Spelling(Distribution) { return "exponential weibull lognormal fixed"; }
constexpr auto Spelling(sim::Effect) {
  return "crash hang slow link_down flap corruption maintenance preemption";
}
constexpr auto Spelling(GradientPrecision) { return "16-bit fp32"; }
constexpr auto Spelling(LateWork) { return "dropped kept"; }
constexpr auto Spelling(LibraryKind) { return "nccl ideal"; }
constexpr auto Spelling(MemoryVerdict) { return "fits tight does_not_fit"; }
constexpr auto Spelling(MixedPrecision) { return "master_copy fsdp autocast"; }
constexpr auto Spelling(Offloaded) { return "optimizer activations weights"; }
constexpr auto Spelling(OptimizerKind) { return "adam adam_8bit muon sgd"; }
constexpr auto Spelling(OuterOptimizer) { return "nesterov average"; }
constexpr auto Spelling(Peers) { return "spread adjacent"; }
constexpr auto Spelling(PlacementKind) { return "packed random explicit aligned"; }
constexpr auto Spelling(PlanObjective) { return "time cost energy"; }
constexpr auto Spelling(Precision) { return "fp32 tf32 fp16 bf16 fp8 fp4"; }
constexpr auto Spelling(Projection) { return "query key value output gate up down"; }
constexpr auto Spelling(workloads::Protocol) { return "ll ll128 simple"; }
constexpr auto Spelling(Recompute) { return "none selective full"; }
constexpr auto Spelling(RecomputePart) {
  return "attention norms activations expert_activations projections mlp shared_experts experts";
}
constexpr auto Spelling(workloads::Mixer) { return "full sliding chunked mamba linear none"; }
constexpr auto Spelling(workloads::MlpKind) { return "dense experts none"; }
constexpr auto Spelling(topology::Routing) { return "adaptive ecmp spray valiant"; }
constexpr auto Spelling(WhenEmpty) { return "wait shrink"; }

template <typename Enum>
const std::vector<std::string>& WordsOf() {
  static const std::vector<std::string> kWords = absl::StrSplit(Spelling(Enum()), ' ');
  return kWords;
}

template <typename Enum>
const std::string& WordFor(Enum choice) {
  return WordsOf<Enum>()[Index(choice)];
}

template <typename Enum>
bool Is(absl::string_view word, Enum choice) {
  return word == WordFor(choice);
}

template <typename Enum>
std::optional<Enum> FindChoice(absl::string_view word) {
  const auto found = std::find(WordsOf<Enum>().begin(), WordsOf<Enum>().end(), word);
  if (found == WordsOf<Enum>().end()) return std::nullopt;
  return MakeId<Enum>(found - WordsOf<Enum>().begin());
}

// For a key of a loaded scenario. One that is not set gives the first enumerator.
template <typename Enum>
Enum ChoiceOf(absl::string_view word) {
  return FindChoice<Enum>(word).value_or(Enum());
}

}  // namespace goodputsim::scenarios
