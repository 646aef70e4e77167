#include "scenarios/simulate/step/crossing_groups.h"

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "workloads/training/channels.h"

namespace goodputsim::scenarios {
namespace {

int64_t CountCrossing(const workloads::PreparedStep& step, const workloads::StageGroups& groups) {
  const workloads::Layout& layout = step.job().layout();
  const workloads::Site site = step.site();
  int64_t crossing = 0;
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    const auto domain_of = [&](size_t i) {
      return step.cluster().ScaleUpDomain(
          site.placement[layout.RankInStage(stage, groups.indices[i])]);
    };
    for (size_t first = 0; first < groups.indices.size(); first += groups.size) {
      if (domain_of(first) != domain_of(first + groups.size - 1)) ++crossing;
    }
  }
  return crossing;
}

}  // namespace

void WarnOfCrossingGroups(const workloads::PreparedStep& step, Warnings& warnings) {
  const workloads::Layout& layout = step.job().layout();
  const int domain = step.cluster().spec().scale_up.domain;
  const bool of_racks = domain > step.cluster().accelerators_per_node();
  const auto warn = [&](workloads::Channel channel, const char* name, const char* cost) {
    const workloads::StageGroups groups = GroupsOf(step.job().strategy(), channel);
    const int64_t crossing = CountCrossing(step, groups);
    if (crossing == 0) return;
    warnings.push_back(absl::StrCat(
        FormatCount(crossing), " of ", FormatCount(layout.ranks() / static_cast<int>(groups.size)),
        " ", name, " groups cross ", of_racks ? "racks" : "scale-up domains",
        ", so their traffic takes the NICs", cost, ", and the whole step waits for them. Choose a ",
        "degree that divides cluster.scale_up.domain, or set a domain that the groups divide."));
  };
  if (layout.tensor > 1) warn(workloads::Channel::kTensor, "tensor", " without overlap");
  if (layout.expert > 1 && (of_racks || layout.expert * layout.expert_tensor <= domain)) {
    warn(workloads::Channel::kExpert, "expert", "");
  }
}

}  // namespace goodputsim::scenarios
