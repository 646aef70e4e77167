// Megatron's optimizer, the precision of its state, and what it moves to the host.
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

void ReadMuon(FlagReader& flags, Draft& draft) {
  draft.Set("job.optimizer", "muon", "--optimizer");
  if (const char* flag = "--muon-tp-mode";
      flags.Word({flag}, "duplicated") != "duplicated" && draft.Find("job.parallelism.tensor")) {
    flags.NotModelled(flag, "traffic and time", "each tensor rank orthogonalises whole matrices");
  }
  if (const char* flag = "--muon-num-ns-steps"; flags.CountOr({flag}, 5) != 5) {
    flags.NotModelled(flag, "time", "there are five Newton-Schulz steps");
  }
  if (const char* flag = "--muon-scalar-optimizer"; flags.Word({flag}, "adam") != "adam") {
    flags.NotModelled(flag, "memory", "embeddings are left to Adam");
  }
}

void ReadOptimizerKind(FlagReader& flags, Draft& draft) {
  const std::string kind = flags.Word({"--optimizer"}, "adam");
  if (kind == "muon" || kind == "dist_muon") {
    ReadMuon(flags, draft);
  } else if (kind == "sgd") {
    draft.Set("job.optimizer", "sgd", "--optimizer");
    draft.SetSwitch("job.sgd_momentum", flags.Number({"--sgd-momentum"}).value != 0,
                    "--sgd-momentum, 0.9 by default");
  } else if (kind != "adam") {
    flags.NotModelled("--optimizer", "memory, traffic and time", "the optimizer is Adam");
  }
}

// Returns whether the optimizer is on the host.
bool ReadOptimizerOffload(FlagReader& flags, Draft& draft) {
  const char* flag = flags.Has("--cpu-optimizer") ? "--cpu-optimizer" : "--optimizer-cpu-offload";
  if (!flags.Has(flag)) return false;
  const double share = flags.Number({"--optimizer-offload-fraction"}).value.value_or(1);
  if (share <= 0) return false;
  if (share < 1 || draft.Find("job.optimizer") == "muon") {
    flags.NotModelled(share < 1 ? "--optimizer-offload-fraction" : flag, "memory and time",
                      "the whole optimizer stays on the accelerator");
    return false;
  }
  AddOffload("optimizer", flag, draft);
  if (flag = "--overlap-cpu-optimizer-d2h-h2d"; flags.Has(flag)) {
    flags.NotModelled(flag, "time", "the host's copies and its update follow one another");
  }
  return true;
}

void ReadPrecisionAwareOptimizer(FlagReader& flags, Draft& draft) {
  const char* flag = "--use-precision-aware-optimizer";
  if (draft.Find("job.optimizer") || draft.Find("job.precision") == "fp32") {
    return flags.NotModelled(flag, "memory and time", "optimizer state stays in fp32");
  }
  const auto bits = [&](const char* type) {
    const std::string word = flags.Word({type}, "fp32");
    return word == "fp8" ? 8 : word == "fp32" ? 32 : 16;
  };
  const int first = bits("--exp-avg-dtype");
  const int second = bits("--exp-avg-sq-dtype");
  const char* origin = "--exp-avg-dtype and --exp-avg-sq-dtype";
  if (first == 8 && second == 8) {
    draft.Set("job.optimizer", "adam_8bit", origin);
  } else if (first < 32 && second < 32) {
    draft.Set("job.optimizer_precision", "16-bit", origin);
  }
  if (first != second) draft.NotModelled(origin, "memory", "both moments take the wider type");
  // A 16-bit master weight takes as much room as a remainder.
  const bool narrow_master = bits("--main-params-dtype") < 32;
  if (draft.Find("job.precision") != "fp16") {
    draft.SetSwitch("job.master_remainders", true, flag);
  } else if (narrow_master) {
    flags.NotModelled("--main-params-dtype", "memory", "master weights stay in fp32");
  }
}

void ReadActivationOffload(FlagReader& flags, Draft& draft) {
  if (flags.Has("--checkpoint-in-cpu") && draft.Find("job.recompute") == "full") {
    AddOffload("activations", "--checkpoint-in-cpu", draft);
  }
  const char* flag = "--cpu-offloading-num-layers";
  const std::optional<int64_t> offloaded = flags.Count({flag}, 0).value;
  const bool switched_on = flags.Has("--cpu-offloading");
  if (!offloaded) {
    if (switched_on) AddOffload("activations", "--cpu-offloading", draft);
    if (flags.Has(flag)) flags.NotModelled(flag, "memory and time", "its value is not known");
    return;
  }
  if (*offloaded == 0) return;
  // The simulation keeps two layers' activations on the accelerator.
  if (*offloaded + 2 >= draft.FindCount("job.model.layers").value_or(0)) {
    AddOffload("activations", flag, draft);
  } else {
    flags.NotModelled(flag, "memory and time", "no layer's activations move to the host");
  }
}

}  // namespace

void AddOffload(const std::string& what, const std::string& origin, Draft& draft) {
  const std::string before = draft.Find("job.offload").value_or("");
  if (absl::StrContains(before, what)) return;
  if (before.empty()) return draft.Set("job.offload", absl::StrCat("[", what, "]"), origin);
  draft.Set("job.offload", absl::StrCat(before.substr(0, before.size() - 1), ", ", what, "]"),
            "the last by " + origin);
}

void OptimizerFlags(FlagReader& flags, Draft& draft) {
  ReadOptimizerKind(flags, draft);
  const bool on_host = ReadOptimizerOffload(flags, draft);
  // An offloaded optimizer needs that flag, and keeps fp32 state all the same.
  if (flags.Has("--use-precision-aware-optimizer") && !on_host)
    ReadPrecisionAwareOptimizer(flags, draft);
  ReadActivationOffload(flags, draft);
}

}  // namespace goodputsim::scenarios
