// The size of the job, from torchrun, deepspeed, accelerate, mpirun, srun and #SBATCH lines.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

using SizeReading = FlagReader::Reading<int64_t>;

constexpr int64_t kUsualPerNode = 8;

// The first of the flags whose size is known, or else the first that is given. Of an elastic range
// such as 2:4 or 2-4, the most.
SizeReading SizeFrom(FlagReader& flags, FlagReader::Names names) {
  SizeReading best;
  for (const absl::string_view name : names) {
    const FlagReader::Reading<std::string> text = flags.Text({name});
    if (!text.given() || best.value) continue;
    const std::string count = CountOfResource(text.value.value_or(""));
    int64_t size = 0;
    if (absl::SimpleAtoi(count.substr(count.rfind('-') + 1), &size) && size > 0 &&
        size <= kMaxRanks) {
      best = {text.flag, size};
    } else if (!best.given()) {
      best = {text.flag, {}, text.value ? text.flag + " gives no number" : text.problem};
    }
  }
  return best;
}

void ChooseAccelerator(FlagReader& flags, Draft& draft) {
  // A name stands before any shorter one within it.
  constexpr std::pair<const char*, const char*> kPresets[] = {
      {"gb200", "gb200"},       {"b200", "b200"},      {"h200", "h200"},
      {"h100", "h100-sxm"},     {"h800", "h800"},      {"a100-40", "a100-40gb"},
      {"a100_40", "a100-40gb"}, {"a100", "a100-80gb"}, {"v100", "v100-32gb"},
      {"mi300", "mi300x"}};
  for (const char* name :
       {"--gres", "--gpus-per-node", "--gpus", "--constraint", "-C", "--partition", "-p"}) {
    const std::string hint = absl::AsciiStrToLower(flags.Text({name}).value.value_or(""));
    for (const auto& [word, preset] : kPresets) {
      if (absl::StrContains(hint, word)) return draft.Set("cluster.accelerator", preset, name);
    }
  }
  draft.Assume("cluster.accelerator", "h100-sxm", "the script does not say; use --accelerator");
}

// The fewest nodes, of those that the layout fills, on which its experts fit too.
int64_t NodesForOneReplica(FlagReader& flags, int64_t per_node) {
  const auto degree = [&](absl::string_view name, int64_t fallback = 1) {
    return std::min<int64_t>(flags.Count({name}).value.value_or(fallback), 1 << 16);
  };
  const int64_t tensor = degree("--tensor-model-parallel-size");
  const int64_t experts = degree("--expert-model-parallel-size");
  const int64_t stage = std::max(tensor * degree("--context-parallel-size"),
                                 experts * degree("--expert-tensor-parallel-size", tensor));
  return (stage * degree("--pipeline-model-parallel-size") + per_node - 1) / per_node;
}

}  // namespace

std::optional<int64_t> ClusterFlags(FlagReader& flags, std::optional<int64_t> nodes, Draft& draft) {
  ChooseAccelerator(flags, draft);
  SizeReading count =
      SizeFrom(flags, {"--nnodes", "--num-nodes", "--num-machines", "--nodes", "-N"});
  SizeReading each = SizeFrom(flags, {"--nproc-per-node", "--num-gpus", "--gpus-per-node", "--gres",
                                      "--ntasks-per-node", "--npernode", "-npernode"});
  const SizeReading total =
      SizeFrom(flags, {"--num-processes", "-np", "--np", "--gpus", "-G", "--ntasks", "-n"});
  if (total.value && count.value && !each.given() && *total.value > *count.value) {
    each = {total.flag, *total.value / *count.value};
  }
  if (total.value && !count.value) {
    const int64_t per_node = each.value.value_or(std::min(*total.value, kUsualPerNode));
    count = {total.flag, (*total.value + per_node - 1) / per_node};
    if (per_node < kUsualPerNode && !each.value) each = {total.flag, per_node};
  }
  if (!count.given() && each.flag == "--nproc-per-node") count = {"torchrun's default", 1};
  if (nodes) count = {"--nodes", nodes};

  const int64_t per_node = each.value.value_or(kUsualPerNode);
  if (count.value) {
    draft.Set("cluster.nodes", *count.value, count.flag);
  } else {
    draft.Assume("cluster.nodes", NodesForOneReplica(flags, per_node),
                 absl::StrCat("the fewest that hold the model; ",
                              count.given() ? count.problem + "; " : "", "use --nodes"));
  }
  if (each.value) {
    draft.Set("cluster.accelerators_per_node", per_node, each.flag);
  } else if (each.given()) {
    draft.Assume("cluster.accelerators_per_node", per_node, each.problem);
  }
  return count.value ? std::optional(*count.value * per_node) : std::nullopt;
}

}  // namespace goodputsim::scenarios
