// The size of the cluster, from the launchers and from what the program's own settings imply.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/formats/launch_scripts/job_size.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

bool ComesInTrays(const ImportRequest& request, const Draft& draft) {
  const std::string part = SettingOf(request, "cluster.accelerator")
                               .value_or(draft.Find("cluster.accelerator").value_or(""));
  return part == "gb200" || part == "gb300";
}

// Where a scale-up domain is one node, Slurm's blocks are parts of the fabric instead.
void ReadSegment(FlagReader slurm, const ImportRequest& request, int64_t per_node, Draft& draft) {
  const int64_t nodes = slurm.CountOr({"--segment"}, 0);
  if (nodes == 0) return;
  const bool has_racks = ComesInTrays(request, draft) ||
                         std::ranges::any_of(request.settings, [](const Setting& setting) {
                           return setting.path.starts_with("cluster.scale_up");
                         });
  if (!has_racks) {
    return slurm.NotModelled(
        "--segment", "traffic and time",
        "no scale-up domain spans nodes; name a rack's part with --accelerator");
  }
  draft.Set("cluster.placement.kind", "aligned", "--segment");
  draft.Set("cluster.placement.group", SaturatedProduct({nodes, per_node}),
            "--segment x accelerators per node");
}

}  // namespace

std::optional<std::string> SettingOf(const ImportRequest& request, absl::string_view path) {
  std::optional<std::string> value;
  for (const Setting& setting : request.settings) {
    if (setting.path == path) value = setting.value;
  }
  return value;
}

SizeCount UsualPerNode(const ImportRequest& request, const Draft& draft) {
  const std::string given = SettingOf(request, "cluster.accelerators_per_node").value_or("");
  if (int64_t count = 0; absl::SimpleAtoi(given, &count) && count > 0 && count <= kMaxRanks) {
    return {count, "--set"};
  }
  if (ComesInTrays(request, draft)) return {4, "a tray has 4", true};
  return {8, "as most nodes have", true};
}

void WriteSize(const std::string& key, const SizeCount& count, Draft& draft) {
  if (count.assumed) {
    draft.Assume(key, count.value.value_or(1), count.origin);
  } else {
    draft.Set(key, count.value.value_or(1), count.origin);
  }
}

ClusterSize ClusterFlags(FlagReader& flags, const ImportRequest& request, const RankNeeds& needs,
                         Draft& draft) {
  AcceleratorFlags(flags.For(FlagOwner::kSlurm), draft);
  JobSize size = LauncherSize(flags, request, draft);
  const SizeCount usual = UsualPerNode(request, draft);
  const bool launched = size.total.value || (size.nodes.value && size.per_node.value);
  if (!launched && needs.exact) size.total = {std::min(*needs.exact, kMaxRanks), needs.origin};
  // A log tells how many ranks ran, so --nodes then says how they were spread.
  if (request.nodes && !launched && size.total.value && *size.total.value % *request.nodes == 0 &&
      *size.total.value / *request.nodes <= usual.value) {
    size.nodes = {request.nodes, "--nodes"};
  }

  const int64_t total = size.total.value.value_or(0);
  const bool said = size.per_node.value || !size.per_node.origin.empty() || total > 0;
  if (!size.per_node.value && total > 0 && size.nodes.value) {
    size.per_node = {std::max<int64_t>(1, total / *size.nodes.value), size.total.origin};
  } else if (!size.per_node.value) {
    int64_t count = usual.value.value_or(1);
    while (total % count != 0) --count;
    const bool settled = count == total || (!usual.assumed && count == usual.value);
    const std::string why = count == usual.value ? usual.origin : "the most that divide the ranks";
    size.per_node = {count,
                     count == total                 ? size.total.origin
                     : size.per_node.origin.empty() ? why
                                                    : absl::StrCat(why, "; ", size.per_node.origin),
                     !settled};
  }
  const int64_t per_node = size.per_node.value.value_or(1);
  if (request.nodes) {
    size.nodes = {request.nodes, "--nodes"};
  } else if (!size.nodes.value && total > 0) {
    size.nodes = {(total + per_node - 1) / per_node, size.total.origin, size.total.assumed};
  } else if (!size.nodes.value) {
    size.nodes = {std::min((needs.least + per_node - 1) / per_node, kMaxRanks),
                  absl::StrCat("the fewest that hold the model; ", size.nodes.origin,
                               size.nodes.origin.empty() ? "" : "; ", "use --nodes"),
                  true};
  }
  WriteSize("cluster.nodes", size.nodes, draft);
  if (said || per_node != 8) WriteSize("cluster.accelerators_per_node", size.per_node, draft);

  const int64_t ranks = SaturatedProduct({size.nodes.value.value_or(1), per_node});
  const int64_t stated = needs.exact.value_or(total);
  if (stated > 0 && stated != ranks && !request.nodes) {
    draft.Unresolved(absl::StrCat("there are ", stated, " ranks by ",
                                  needs.exact ? needs.origin : size.total.origin, ", but ", ranks,
                                  " on the nodes, which was taken"));
  }
  ReadSegment(flags.For(FlagOwner::kSlurm), request, per_node, draft);
  return {ranks, per_node, !size.nodes.assumed};
}

}  // namespace goodputsim::scenarios
