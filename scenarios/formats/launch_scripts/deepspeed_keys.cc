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
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/flag_table.h"
#include "scenarios/formats/launch_scripts/translations.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

class DeepSpeedReader {
 public:
  DeepSpeedReader(const Node& root, const std::string& name, ClusterSize size, Draft& draft)
      : root_(root), name_(name), size_(size), draft_(draft), records_(name, "key") {}

  absl::StatusOr<schema::RecordCounts> Run(bool flagged) {
    ReadBatch();
    ReadPrecision(flagged);
    ReadZero();
    Copy("job.parallelism.tensor", "tensor_parallel.autotp_size", 2);
    Copy("job.parallelism.pipeline", "pipeline.stages", 2);
    if (Count("pipeline.activation_checkpoint_interval") > 0) {
      Set("job.recompute", "full", "pipeline.activation_checkpoint_interval");
    }
    ReadOptimizer();
    ReadOffload();
    ReadCpuCheckpointing(flagged);
    ReportOthers(root_, "");
    RETURN_IF_ERROR(status_);
    return records_.counts();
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
    if (const auto before = draft_.Find(key);
        before && *before != absl::StrCat(*count) && !draft_.IsDefault(key)) {
      draft_.Unresolved(absl::StrCat(key, " is ", *before, " by the flags, but ", *count, " by ",
                                     "DeepSpeed's ", path, ", which was taken"));
    }
    Set(key, *count, path);
    return count;
  }

  // Any two of the three are enough, given the number of replicas.
  void ReadBatch() {
    const bool has_micro = Copy("job.micro_batch", "train_micro_batch_size_per_gpu").has_value() ||
                           (draft_.Find("job.micro_batch") &&
                            (!draft_.IsDefault("job.micro_batch") ||
                             root_.Find("train_micro_batch_size_per_gpu") != nullptr));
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
    int64_t replicas = size_.known ? size_.ranks : 0;
    for (const int64_t degree :
         {Count("tensor_parallel.autotp_size").value_or(count("job.parallelism.tensor", "1")),
          Count("pipeline.stages").value_or(count("job.parallelism.pipeline", "1"))}) {
      replicas /= std::max<int64_t>(1, degree);
    }
    return replicas > 0 ? std::optional(replicas) : std::nullopt;
  }

  void ReadPrecision(bool flagged) {
    for (const std::string format : {"fp16", "bf16", "bfloat16"}) {
      const bool narrower = draft_.Find("job.precision") == "fp8";
      if (Word(format + ".enabled") != "true" || narrower) continue;
      Set("job.precision", format == "fp16" ? "fp16" : "bf16", format + ".enabled");
    }
    const Node* bf16 =
        root_.Find("bf16") != nullptr ? root_.Find("bf16")->Find("enabled") : nullptr;
    if (!flagged && bf16 != nullptr && IsAuto(*bf16) && draft_.Find("job.precision") == "fp32") {
      draft_.Assume("job.precision", "bf16", "DeepSpeed bf16.enabled is auto, and no flag decides");
    }
    const std::string key = "job.gradient_precision";
    const bool wide =
        draft_.Find("job.precision") == "fp32" || draft_.Find("job.precision") == "tf32";
    draft_.SetDefault(key, wide ? "fp32" : "16-bit", "DeepSpeed keeps the model's type");
    const auto is_wide = [&](const char* path) {
      const std::optional<std::string> type = Word(path);
      if (type && *type == "fp32") Set(key, "fp32", path);
      return type ? *type == "fp32" : wide;
    };
    if (!wide && Word("data_types.grad_accum_dtype"))
      Set(key, "16-bit", "data_types.grad_accum_dtype");
    if (const bool held = is_wide("data_types.grad_accum_dtype");
        held != is_wide("communication_data_type")) {
      draft_.NotModelled("DeepSpeed's two types of gradient", held ? "traffic and time" : "memory",
                         "they are fp32 both in memory and on the wire");
    }
  }

  void ReadZero() {
    const std::string section = "zero_optimization.";
    const std::optional<int64_t> stage = Count(section + "stage");
    const Node* zero = root_.Find("zero_optimization");
    if (stage) {
      Set("job.parallelism.zero", *stage, section + "stage");
    } else if (zero == nullptr || zero->Find("stage") == nullptr) {
      draft_.Set("job.parallelism.zero", 0, "DeepSpeed's default stage");
    }
    const std::optional<std::string> overlap = Word(section + "overlap_comm");
    const bool whole = draft_.Find("job.parallelism.zero") == "3";
    draft_.SetSwitch("job.overlap.gradient", overlap ? *overlap == "true" : whole,
                     overlap ? "DeepSpeed overlap_comm" : "DeepSpeed does so only in stage 3");
    draft_.SetSwitch("job.overlap.parameter", whole, "DeepSpeed does so only in stage 3");
    const Node* bucket = zero != nullptr ? zero->Find("reduce_bucket_size") : nullptr;
    if (!Copy("job.bucket_parameters", section + "reduce_bucket_size")) {
      draft_.Set("job.bucket_parameters", "500M", "DeepSpeed's default reduce_bucket_size");
    }
    if (bucket != nullptr && IsAuto(*bucket)) {
      draft_.Assume("job.bucket_parameters", "16M", "for auto, the Trainer takes hidden x hidden");
    }
    Copy("job.parallelism.shard_group", section + "mics_shard_size");
  }

  // An optimizer that the file names replaces the program's.
  void ReadOptimizer() {
    if (const std::optional<std::string> type = Word("optimizer.type")) {
      draft_.Remove("job.optimizer");
      draft_.Remove("job.sgd_momentum");
      if (type == "muon" || type == "sgd") {
        Set("job.optimizer", *type, "optimizer.type");
      } else if (type != "adam" && type != "adamw" && type != "fusedadam") {
        draft_.NotModelled("DeepSpeed optimizer.type " + Excerpt(*type), "memory, traffic and time",
                           "the optimizer is Adam");
      }
      const char* path = "optimizer.params.momentum";
      if (type == "sgd" && ParseNumber(Word(path).value_or("0")).value_or(0) > 0)
        Set("job.sgd_momentum", "true", path);
    }
    const bool narrow_moments = Word("bf16.bf16_optimizer_states") == "true";
    const bool has_moments =
        !draft_.Find("job.optimizer") || draft_.Find("job.optimizer") == "muon";
    for (const std::string format : {"bf16", "fp16"}) {
      const std::string path = absl::StrCat(format, ".", format, "_master_weights_and_grads");
      if (Word(path) != "true" || draft_.Find("job.precision") != format) continue;
      Set("job.master_weights", "false", path);
      if (!narrow_moments && has_moments)
        Set("job.optimizer_precision", "fp32", "without bf16_optimizer_states");
    }
  }

  // `older` is a switch that says the same as a section with the device "cpu".
  void Offload(const std::string& what, const std::string& name, const std::string& older,
               bool applies) {
    const std::string path = "zero_optimization." + name;
    const bool switched_on = Word("zero_optimization." + older) == "true";
    Find(path);
    const std::string device = Word(path + ".device").value_or(switched_on ? "cpu" : "none");
    if (device == "none" || !applies) return;
    const std::string shown = "DeepSpeed " + path;
    const std::string kind = draft_.Find("job.optimizer").value_or("adam");
    if (ParseNumber(Word(path + ".ratio").value_or("1")).value_or(1) < 1 ||
        (what == "optimizer" && kind != "adam" && kind != "sgd")) {
      return draft_.NotModelled(shown, "memory and time", "it all stays on the accelerator");
    }
    AddOffload(what, shown, draft_);
    if (device != "cpu") {
      draft_.NotModelled(absl::StrCat(shown, ".device ", Excerpt(device)), "time",
                         "it lives in the host's memory");
    } else if (Word(path + ".pin_memory") != "true" &&
               Word("zero_optimization.cpu_offload_use_pin_memory") != "true") {
      draft_.NotModelled(shown + " without pin_memory", "time", "copies run at the link's rate");
    }
  }

  void ReadOffload() {
    const int64_t stage = draft_.FindCount("job.parallelism.zero").value_or(2);
    Offload("optimizer", "offload_optimizer", "cpu_offload", stage > 0);
    const bool plural = Find("zero_optimization.cpu_offload_params") != nullptr;
    Offload("weights", "offload_param", plural ? "cpu_offload_params" : "cpu_offload_param",
            stage == 3);
  }

  // It acts only where the program calls DeepSpeed's own checkpointing, as the Trainer never does.
  void ReadCpuCheckpointing(bool flagged) {
    const char* path = "activation_checkpointing.cpu_checkpointing";
    if (Word(path) != "true") return;
    const std::string shown = absl::StrCat("DeepSpeed ", path);
    if (!flagged && !draft_.Find("job.recompute")) draft_.Assume("job.recompute", "full", shown);
    const bool megatron = draft_.Find("job.model.layers").has_value();
    if (!flagged || (megatron && draft_.Find("job.recompute") == "full")) {
      return AddOffload("activations", shown, draft_);
    }
    draft_.NotModelled(shown, "memory and time",
                       "the program does not seem to call DeepSpeed's checkpointing");
  }

  static int64_t CountKeys(const Node& node) {
    int64_t keys = 0;
    for (const Node& member : node.children) keys += node.is_map() ? CountKeys(member) : 0;
    return std::max<int64_t>(keys, 1);
  }

  static bool ChangesNothing(const Node& node, const FlagTable::Entry& entry) {
    const Node* choice =
        node.Find("device") != nullptr ? node.Find("device") : node.Find("enabled");
    return node.is_null() || IsAuto(node) || (node.is_map() && node.children.empty()) ||
           entry.IsUsual((choice != nullptr ? *choice : node).text);
  }

  void ReportOthers(const Node& section, const std::string& prefix) {
    for (const Node& node : section.children) {
      const std::string path = prefix + absl::AsciiStrToLower(node.key);
      const std::string shown = absl::StrCat("DeepSpeed ", Excerpt(path),
                                             node.is_scalar() ? " " : "", Excerpt(node.text));
      const FlagTable::Entry* entry = DeepSpeedKeyTable().Find(FlagNameOf(path));
      if (read_.contains(path)) {
        records_.Read(CountKeys(node));
      } else if (entry == nullptr && node.is_map()) {
        ReportOthers(node, path + ".");
      } else if (entry == nullptr) {
        records_.NotUnderstood(node.line, path);
        draft_.Unrecognised(shown);
      } else if (entry->effects == kHarmless) {
        records_.Skip("harmless", CountKeys(node));
      } else if (ChangesNothing(node, *entry)) {
        records_.Skip("unset or at the default", CountKeys(node));
      } else if (absl::StrContains(path, ".stage3_") &&
                 draft_.Find("job.parallelism.zero") != "3") {
        records_.Skip("without effect here", CountKeys(node));
      } else {
        records_.Skip("not modelled", CountKeys(node));
        draft_.NotModelled(shown, entry->effects, entry->instead);
      }
    }
  }

  const Node& root_;
  const std::string name_;
  const ClusterSize size_;
  Draft& draft_;
  RecordCounter records_;
  std::set<std::string> read_;
  absl::Status status_;
};

}  // namespace

void FollowBf16Optimizer(FlagReader& flags, Draft& draft) {
  const bool pipelined = flags.launch().tool == TrainingTool::kMegatron
                             ? !flags.Has("--no-pipeline-parallel")
                             : draft.FindCount("job.parallelism.pipeline") > 1;
  if (!pipelined || draft.Find("job.precision") != "bf16" ||
      draft.Find("job.parallelism.zero") != "0") {
    return;
  }
  draft.Set("job.parallelism.zero", 1, "DeepSpeed's bf16 optimizer shards its state in stage 0");
  if (!draft.IsDefault("job.gradient_precision")) return;
  draft.Assume("job.gradient_precision", "fp32",
               "as DeepSpeed's bf16 optimizer long held them; recent releases keep 16-bit");
}

absl::StatusOr<schema::RecordCounts> DeepSpeedKeys(const NamedText& file, ClusterSize size,
                                                   bool flagged, Draft& draft) {
  if (std::ssize(file.text) > kMaxDocumentBytes) {
    return BadInput("", file.name, ": a DeepSpeed file may have ",
                    FormatBinaryBytes(kMaxDocumentBytes), ". Is it the right file?");
  }
  ASSIGN_OR_RETURN(const Node root, ParseJson(file.text, file.name, kMaxLaunchFlags));
  if (!root.is_map()) return BadInput("", file.name, ": a DeepSpeed file must be one JSON object.");
  return DeepSpeedReader(root, file.name, size, draft).Run(flagged);
}

}  // namespace goodputsim::scenarios
