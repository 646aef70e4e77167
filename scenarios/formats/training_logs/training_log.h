// Reads what Megatron-LM, Megatron-DeepSpeed and torchtitan print while they train: the steady
// steps, the peak memory, and what the log says of its job. A launcher's prefixes do not matter.
//
//   if (IsTrainingLog(text)) { ASSIGN_OR_RETURN(TrainingLog log, ParseTrainingLog(text, path)); }
//
// It follows the source of Megatron-Core 0.20, Megatron-DeepSpeed of July 2025, and torchtitan
// 0.1.0 to 0.2.2 and of August 2026. It was tried on seven whole logs of BigScience's
// Megatron-DeepSpeed runs, and for the others only on excerpts.
//
// Megatron gives `elapsed time per iteration`, and its MB are MiB. Its report "after 1 iterations"
// lacks Adam's moments in the passes, and is only a bound. torchtitan's step is a rank's tokens
// over `tps` or `wps`, and its `memory` the reserved peak of the last stage, or of the first if the
// loss is negative.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/schema/records.pb.h"

namespace goodputsim::scenarios {

inline constexpr int64_t kMaxLoggedSteps = 2'000'000;  // Lines of steps or memory, without repeats.
inline constexpr int64_t kMaxLoggedStarts = 1'000;

enum class Trainer : uint8_t { kMegatron, kTorchtitan };

// What a log says of its job. Each is 0 or empty where it is silent.
struct LoggedJob {
  int64_t ranks = 0;
  int64_t tensor = 0;
  int64_t context = 0;
  int64_t pipeline = 0;
  int64_t expert = 0;
  int64_t shard_group = 0;  // Ranks that share one copy of the state.
  int64_t global_batch = 0;
  int64_t micro_batch = 0;
  int64_t sequence_length = 0;
  int64_t layers = 0;
  int64_t hidden = 0;
  double parameters = 0;
  bool parameters_by_stage = false;  // They are a sum over stages, where a tied table counts twice.
  double tokens_per_rank = 0;        // In a step, as the log's own rates and times imply.
  std::string recompute;             // As job.recompute.
  bool narrow = false;               // Matmuls run in fp8.
  std::optional<bool> compiled;
  std::string device;  // "NVIDIA H100 80GB HBM3".
  double device_bytes = 0;
};

// The peak of one process.
struct LoggedMemory {
  enum class Owner : uint8_t { kUnknown, kRank, kFirstStage, kLastStage };

  Owner owner = Owner::kUnknown;
  int64_t rank = 0;
  double allocated_bytes = 0;  // 0 if it is not logged.
  double reserved_bytes = 0;
  int line = 0;
  int64_t step = 0;
  int64_t global_batch = 0;  // At that step, if the log says.
  // Taken after the first update, which creates Adam's moments only when the passes are over.
  bool before_moments = false;
};

// From one start of the job to the next.
struct LoggedRun {
  int line = 0;  // Of its first steady step.
  LoggedJob job;
  std::string arguments;  // Megatron's block of them, without prefixes. Empty if it has none.
  // For each steady line: Megatron's seconds a step, or torchtitan's tokens a second and rank.
  std::vector<double> figures;
  std::vector<LoggedMemory> memory;
};

struct TrainingLog {
  Trainer trainer = Trainer::kMegatron;
  std::vector<LoggedRun> runs;  // Those with a steady step. There is at least one.
  schema::RecordCounts records;
};

// Whether a line of `text` reports a step.
bool IsTrainingLog(absl::string_view text);

// `text` is decoded already, and `name` stands in messages.
absl::StatusOr<TrainingLog> ParseTrainingLog(absl::string_view text, absl::string_view name);

// Of at least one value.
double MedianOf(std::vector<double> values);

}  // namespace goodputsim::scenarios
