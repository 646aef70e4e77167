// The words among which the keys of serving choose. See schema/choices.h.
#pragma once

#include "scenarios/schema/choices.h"
#include "sim/serving/load.h"
#include "sim/serving/pool_model.h"
#include "sim/serving/router.h"
#include "workloads/serving/replica_memory.h"

// Beside their enums, where the templates of schema/choices.h find them.
namespace goodputsim::sim {

constexpr auto Spelling(Admission) { return "prompt estimate whole"; }
constexpr auto Spelling(RouterKind) {
  return "round_robin random least_loaded power_of_two prefix_aware shared_queue";
}
constexpr auto Spelling(TokenDistribution::Family) {
  return "fixed uniform exponential lognormal normal";
}

}  // namespace goodputsim::sim

namespace goodputsim::workloads {

constexpr auto Spelling(MemoryRule) { return "total static free"; }

}  // namespace goodputsim::workloads

namespace goodputsim::scenarios {

enum class NumberFormat : uint8_t { kFp16, kBf16, kFp8, kInt8, kFp4, kInt4 };
enum class FirstTokenPool : uint8_t { kDecode, kPrefill };

constexpr auto Spelling(NumberFormat) { return "fp16 bf16 fp8 int8 fp4 int4"; }
constexpr auto Spelling(FirstTokenPool) { return "decode prefill"; }

}  // namespace goodputsim::scenarios
