// Adapters, optimizers and offload under the Transformers Trainer, with the names that TRL,
// LLaMA-Factory and FastChat give them.
#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

void ReadAdapterTargets(FlagReader& flags, bool by_peft, Draft& draft) {
  constexpr std::pair<absl::string_view, absl::string_view> kModules[] = {
      {"q_proj", "query"},   {"k_proj", "key"}, {"v_proj", "value"},  {"o_proj", "output"},
      {"gate_proj", "gate"}, {"up_proj", "up"}, {"down_proj", "down"}};
  const FlagReader::Names names = {"--lora-target-modules", "--lora-target"};
  std::vector<std::string> modules = flags.List(names);
  if (modules.empty() && by_peft) {
    return draft.Assume("job.lora.targets", "[query, value]", "PEFT's choice for most models");
  }
  if (modules.empty() || IsOneOf(modules[0], {"all-linear", "all"})) return;
  const std::string flag = flags.Text(names).flag;
  std::vector<absl::string_view> targets;
  for (const auto& [module, target] : kModules) {
    if (std::erase(modules, module) > 0) targets.push_back(target);
  }
  if (!targets.empty()) draft.Set("job.lora.targets", YamlList(targets), flag);
  for (const std::string& module : modules) {
    draft.NotModelled(absl::StrCat(flag, " ", Excerpt(module)), "memory and time",
                      targets.empty() ? "all linear layers get an adapter" : "it gets no adapter");
  }
}

// Returns whether the model is quantised.
bool ReadBasePrecision(FlagReader& flags, Draft& draft) {
  FlagReader::Reading<int64_t> bits = flags.Count({"--quantization-bit", "--bits"});
  for (const auto& [flag, count] :
       {std::pair("--load-in-8bit", 8), std::pair("--load-in-4bit", 4), std::pair("--q-lora", 4)}) {
    if (flags.Switch({flag})) bits = {flag, count};
  }
  if (bits.value == 4 || bits.value == 8) {
    draft.Set("job.lora.base_precision", bits.value == 4 ? "4-bit" : "8-bit", bits.flag);
    return true;
  }
  if (bits.given() && bits.value < 16)
    flags.NotModelled(bits.flag, "memory and time", "the frozen weights are not quantised");
  return false;
}

// Returns whether there are any.
bool ReadAdapters(FlagReader& flags, Draft& draft) {
  const FlagReader::Names switches = {"--use-peft", "--use-lora", "--lora-enable"};
  const std::string kind = flags.Word({"--finetuning-type"}, "");
  if (!IsOneOf(kind, {"", "lora", "full"}))
    flags.NotModelled("--finetuning-type", "memory, traffic and time", "all weights are trained");
  if (!flags.Switch(switches) && kind != "lora") return false;
  const bool factory = kind == "lora";
  if (!flags.Copy("job.lora.rank", {"--lora-r", "--lora-rank"}).given()) {
    draft.Assume("job.lora.rank", factory ? 8 : 16,
                 factory ? "LLaMA-Factory's default" : "TRL's default");
  }
  ReadAdapterTargets(flags, !factory, draft);
  return true;
}

void ReadTrainerOptimizer(FlagReader& flags, Draft& draft) {
  const std::string optimizer = flags.Word({"--optim"}, "adamw_torch");
  if (IsOneOf(optimizer,
              {"adamw_8bit", "adamw_bnb_8bit", "adamw_torch_8bit", "paged_adamw_8bit"})) {
    draft.Set("job.optimizer", "adam_8bit", "--optim");
  } else if (optimizer == "sgd") {
    draft.Set("job.optimizer", "sgd", "--optim");
  } else if (!IsOneOf(optimizer, {"adamw_torch", "adamw_torch_fused", "adamw_apex_fused",
                                  "adamw_hf", "paged_adamw_32bit"})) {
    flags.NotModelled("--optim", "memory and time", "the optimizer is Adam");
  }
}

// DeepSpeed casts a model to its own types, and FSDP widens a 16-bit one. PEFT widens adapters.
void ReadModelType(FlagReader& flags, bool adapted, bool deepspeed, Draft& draft) {
  const FlagReader::Names names = {"--dtype", "--torch-dtype"};
  const bool pure = flags.Switch({"--pure-bf16"});
  const std::string type = pure ? "bfloat16" : flags.Word(names, "float32");
  const std::string flag = pure ? "--pure-bf16" : flags.Text(names).flag;
  const bool quantised = adapted && ReadBasePrecision(flags, draft);
  if (deepspeed) return;
  const bool wide = IsOneOf(draft.Find("job.precision").value_or(""), {"fp32", "tf32"});
  if (type == "bfloat16" || type == "float16") {
    if (wide) draft.Set("job.precision", type == "bfloat16" ? "bf16" : "fp16", flag);
    const bool widened = adapted || (!wide && draft.Find("job.parallelism.zero") != "0");
    if (pure || !widened) draft.SetSwitch("job.master_weights", false, flag);
  } else if (type != "float32") {
    flags.NotModelled(flag, "memory, traffic and time",
                      adapted ? "frozen weights have the type of job.precision"
                              : "weights are fp32; for 16 bits, see job.master_weights");
  } else if (adapted && !quantised && !wide) {
    draft.NotModelled("a model that is loaded in fp32", "memory and time",
                      "its frozen weights have 16 bits");
  }
}

void ReadTrainerOffload(FlagReader& flags, bool deepspeed, Draft& draft) {
  if (const char* flag = "--activation-offloading"; flags.Switch({flag}))
    AddOffload("activations", flag, draft);
  FlagReader accelerate = flags.For(FlagOwner::kAccelerate);
  const std::string zero = draft.Find("job.parallelism.zero").value_or("2");
  if (zero == "0") return;
  const auto offload = [&](const char* what, const char* flag) {
    if (zero == "3" || what != absl::string_view("weights")) AddOffload(what, flag, draft);
  };
  if (!deepspeed) {
    if (std::ranges::count(flags.List({"--fsdp"}), "offload") == 0 &&
        !accelerate.Switch({"--fsdp-offload-params"})) {
      return;
    }
    offload("optimizer", "FSDP's offload");
    return offload("weights", "FSDP's offload");
  }
  for (const auto& [what, flag] : {std::pair("optimizer", "--offload-optimizer-device"),
                                   std::pair("weights", "--offload-param-device")}) {
    const std::string device = accelerate.Word({flag}, "none");
    if (device != "none") offload(what, flag);
    if (device == "nvme") accelerate.NotModelled(flag, "time", "it lives in the host's memory");
  }
}

}  // namespace

void FineTuningFlags(FlagReader& flags, bool deepspeed, Draft& draft) {
  const bool adapted = ReadAdapters(flags, draft);
  ReadModelType(flags, adapted, deepspeed, draft);
  ReadTrainerOptimizer(flags, draft);
  ReadTrainerOffload(flags, deepspeed, draft);
}

}  // namespace goodputsim::scenarios
