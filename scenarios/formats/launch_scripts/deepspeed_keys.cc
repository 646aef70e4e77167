// A DeepSpeed JSON file. It holds no model and no world size, and keys that are not known are
// common.
#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

// Both tables hold the starts of paths.
constexpr std::pair<absl::string_view, absl::string_view> kUnmodelledKeys[] = {
    {"zero_optimization.offload_", "nothing moves to the host"},
    {"zero_optimization.cpu_offload", "nothing moves to the host"},
    {"zero_optimization.zero_hpz_partition_size", "there is no second copy of the weights"},
    {"zero_optimization.zero_quantized_", "transfers keep their size; see job.compression"},
    {"zero_optimization.stage3_prefetch_bucket_size", "see job.parallelism.prefetch"},
    {"zero_optimization.stage3_max_", "a layer's weights are dropped after each pass"},
    {"zero_optimization.stage3_param_persistence_threshold", "all weights are sharded"},
    {"activation_checkpointing.partition_activations", "memory is overstated"},
    {"activation_checkpointing.cpu_checkpointing", "nothing moves to the host"},
    {"curriculum_learning", "every step has the full sequence length"},
    {"sparse_attention", "attention is dense"},
};

// clang-format off
constexpr absl::string_view kHarmlessKeys[] = {
    "activation_checkpointing.", "bf16.", "checkpoint", "comms_logger", "csv_monitor", "dump_state",
    "flops_profiler", "fp16.", "gradient_clipping", "gradient_predivide", "memory_breakdown",
    "optimizer", "pipeline.", "prescale_gradients", "scheduler", "steps_per_print", "tensorboard",
    "wall_clock_breakdown", "wandb", "zero_allow_untested_optimizer", "zero_force_ds_cpu_optimizer",
    "zero_optimization.allgather_", "zero_optimization.contiguous_gradients",
    "zero_optimization.reduce_scatter", "zero_optimization.round_robin_gradients",
    "zero_optimization.stage3_gather_", "zero_optimization.sub_group_size"};
// clang-format on

class DeepSpeedReader {
 public:
  DeepSpeedReader(const Node& root, std::string name, Draft& draft)
      : root_(root), name_(std::move(name)), draft_(draft) {}

  absl::Status Run() {
    ReadBatch();
    ReadPrecision();
    ReadZero();
    Copy("job.parallelism.tensor", "tensor_parallel.autotp_size", 2);
    Copy("job.parallelism.pipeline", "pipeline.stages", 2);
    if (Count("pipeline.activation_checkpoint_interval") > 0) {
      Set("job.recompute", "full", "pipeline.activation_checkpoint_interval");
    }
    ReportOthers(root_, "");
    return status_;
  }

 private:
  // nullptr also for "auto", which leaves the value to the program's flags.
  const Node* Find(const std::string& path) {
    read_.insert(path);
    const Node* node = &root_;
    for (const absl::string_view name : absl::StrSplit(path, '.')) {
      node = node != nullptr ? node->Find(name) : nullptr;
    }
    return node == nullptr || node->is_null() || IsAuto(*node) ? nullptr : node;
  }
  static bool IsAuto(const Node& node) { return absl::EqualsIgnoreCase(node.text, "auto"); }

  std::optional<int64_t> Count(const std::string& path) {
    const Node* node = Find(path);
    if (node == nullptr) return std::nullopt;
    const absl::StatusOr<int64_t> count = ParseInteger(node->text);
    if (count.ok()) return *count;
    status_.Update(BadInput("", name_, ":", node->line, ": ", path, " must be a whole number or ",
                            "\"auto\"."));
    return std::nullopt;
  }
  std::optional<std::string> Word(const std::string& path) {
    const Node* node = Find(path);
    return node != nullptr ? std::optional(absl::AsciiStrToLower(node->text)) : std::nullopt;
  }

  void Set(const std::string& key, const absl::AlphaNum& value, const std::string& path) {
    draft_.Set(key, value, "DeepSpeed " + path);
  }
  std::optional<int64_t> Copy(const std::string& key, const std::string& path, int64_t least = 1) {
    const std::optional<int64_t> count = Count(path);
    if (count < least) return std::nullopt;
    if (const auto before = draft_.Find(key); before && *before != absl::StrCat(*count)) {
      draft_.Unresolved(absl::StrCat(key, " is ", *before, " by the flags, but ", *count, " by ",
                                     "DeepSpeed's ", path, ", which was taken"));
    }
    Set(key, *count, path);
    return count;
  }

  // Any two of the three are enough, given the number of replicas.
  void ReadBatch() {
    const bool has_micro = Copy("job.micro_batch", "train_micro_batch_size_per_gpu").has_value() ||
                           draft_.Find("job.micro_batch");
    const std::optional<int64_t> steps = Count("gradient_accumulation_steps");
    if (Copy("job.global_batch", "train_batch_size")) {
      draft_.Remove("job.microbatches");
      if (has_micro) return;
      const std::optional<int64_t> replicas = Replicas();
      const int64_t batch = Count("train_batch_size").value_or(1);
      const std::string formula = "train_batch_size / gradient_accumulation_steps / replicas";
      if (!replicas) return draft_.FillIn("job.micro_batch", "DeepSpeed " + formula);
      Set("job.micro_batch", batch / std::max<int64_t>(1, steps.value_or(1)) / *replicas, formula);
    } else if (steps && !draft_.Find("job.global_batch")) {
      Set("job.microbatches", *steps, "gradient_accumulation_steps");
    }
  }

  std::optional<int64_t> Replicas() {
    const auto count = [&](const std::string& key, const char* fallback) {
      return ParseInteger(draft_.Find(key).value_or(fallback)).value_or(0);
    };
    int64_t replicas = count("cluster.nodes", "0") * count("cluster.accelerators_per_node", "8");
    for (const int64_t degree :
         {Count("tensor_parallel.autotp_size").value_or(count("job.parallelism.tensor", "1")),
          Count("pipeline.stages").value_or(count("job.parallelism.pipeline", "1"))}) {
      replicas /= std::max<int64_t>(1, degree);
    }
    return replicas > 0 ? std::optional(replicas) : std::nullopt;
  }

  void ReadPrecision() {
    for (const std::string format : {"fp16", "bf16", "bfloat16"}) {
      const bool narrower = draft_.Find("job.precision") == "fp8";
      if (Word(format + ".enabled") != "true" || narrower) continue;
      Set("job.precision", format == "fp16" ? "fp16" : "bf16", format + ".enabled");
    }
    const Node* bf16 =
        root_.Find("bf16") != nullptr ? root_.Find("bf16")->Find("enabled") : nullptr;
    if (bf16 != nullptr && IsAuto(*bf16) && draft_.Find("job.precision") == "fp32") {
      draft_.Assume("job.precision", "bf16", "DeepSpeed bf16.enabled is auto, and no flag decides");
    }
    for (const char* path : {"data_types.grad_accum_dtype", "communication_data_type"}) {
      const std::optional<std::string> type = Word(path);
      if (type) Set("job.gradient_precision", *type == "fp32" ? "fp32" : "16-bit", path);
    }
  }

  void ReadZero() {
    const std::string section = "zero_optimization.";
    const std::optional<int64_t> stage = Count(section + "stage");
    if (stage) Set("job.parallelism.zero", *stage, section + "stage");
    const std::optional<std::string> overlap = Word(section + "overlap_comm");
    const bool whole = draft_.Find("job.parallelism.zero") == "3";
    draft_.SetSwitch("job.overlap.gradient", overlap ? *overlap == "true" : whole,
                     overlap ? "DeepSpeed overlap_comm" : "DeepSpeed does so only in stage 3");
    draft_.SetSwitch("job.overlap.parameter", whole, "DeepSpeed does so only in stage 3");
    if (!Copy("job.bucket_parameters", section + "reduce_bucket_size")) {
      draft_.Set("job.bucket_parameters", "500M", "DeepSpeed's default reduce_bucket_size");
    }
    Copy("job.parallelism.shard_group", section + "mics_shard_size");
  }

  static bool IsOff(const Node& node) {
    const Node* choice =
        node.Find("device") != nullptr ? node.Find("device") : node.Find("enabled");
    const std::string text = absl::AsciiStrToLower((choice != nullptr ? *choice : node).text);
    return node.is_null() || text == "false" || text == "none" || text == "0" || text == "1";
  }

  void ReportOthers(const Node& section, const std::string& prefix) {
    for (const Node& node : section.children) {
      const std::string path = prefix + absl::AsciiStrToLower(node.key);
      const auto starts_path = [&](absl::string_view start) {
        return absl::StartsWith(path, start);
      };
      const auto* unmodelled = std::ranges::find_if(kUnmodelledKeys, starts_path,
                                                    [](const auto& entry) { return entry.first; });
      const auto below = read_.lower_bound(path + ".");
      if (unmodelled != std::end(kUnmodelledKeys)) {
        if (IsOff(node)) continue;
        draft_.NotModelled(absl::StrCat("DeepSpeed ", Excerpt(path), ": ", unmodelled->second));
      } else if (node.is_map() &&
                 (path == "activation_checkpointing" ||
                  (below != read_.end() && absl::StartsWith(*below, path + ".")))) {
        ReportOthers(node, path + ".");
      } else if (!read_.contains(path) && std::ranges::none_of(kHarmlessKeys, starts_path)) {
        draft_.Unrecognised("DeepSpeed " + Excerpt(path));
      }
    }
  }

  const Node& root_;
  const std::string name_;
  Draft& draft_;
  std::set<std::string> read_;
  absl::Status status_;
};

}  // namespace

absl::Status DeepSpeedKeys(absl::string_view json, const std::string& name, Draft& draft) {
  ASSIGN_OR_RETURN(const Node root, ParseJson(json, name));
  if (!root.is_map()) return BadInput("", name, ": a DeepSpeed file must be one JSON object.");
  return DeepSpeedReader(root, name, draft).Run();
}

}  // namespace goodputsim::scenarios
