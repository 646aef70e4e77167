#include "scenarios/simulate/step/placement_summary.h"

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/alignment.h"
#include "sim/base/format.h"
#include "topology/cluster/placement.h"
#include "workloads/training/channels.h"

namespace goodputsim::scenarios {
namespace {

int64_t CountCrossing(const workloads::PreparedStep& step, workloads::Channel channel,
                      bool in_order) {
  const workloads::StageGroups groups = GroupsOf(step.job().strategy(), channel);
  const workloads::Layout& layout = step.job().layout();
  const workloads::Site site = step.site();
  int64_t crossing = 0;
  for (int stage = 0; stage < layout.pipeline; ++stage) {
    const auto domain_of = [&](size_t i) {
      return step.cluster().ScaleUpDomain(
          site.placement[layout.RankInStage(stage, groups.indices[i])]);
    };
    for (size_t first = 0; first < groups.indices.size(); first += groups.size) {
      // Where ranks take accelerators in order, the last of a group lies farthest from its first.
      size_t other = first + (in_order ? groups.size - 1 : 1);
      while (other < first + groups.size && domain_of(other) == domain_of(first)) ++other;
      if (other < first + groups.size) ++crossing;
    }
  }
  return crossing;
}

void WarnOfCrossingGroups(int domain, SimulatedStep& step) {
  const workloads::Layout& layout = step.prepared.job().layout();
  const schema::PlacementResult& placement = step.placement;
  const bool of_racks = domain > step.prepared.cluster().accelerators_per_node();
  const char* remedy =
      layout.GroupSpan() > domain
          ? "Choose a degree that divides cluster.scale_up.domain, or a larger domain."
      : Is(placement.kind(), PlacementKind::kAligned)
          ? "Remove cluster.placement.group to keep them whole."
          : "Set cluster.placement=aligned, or choose a degree that divides the domain.";
  const auto warn = [&](int64_t crossing, int size, const char* name, const char* cost) {
    if (crossing == 0) return;
    step.warnings.push_back(absl::StrCat(FormatCount(crossing), " of ",
                                         FormatCount(layout.ranks() / size), " ", name,
                                         " groups cross ", of_racks ? "racks" : "scale-up domains",
                                         ", so their traffic takes the NICs", cost,
                                         ", and the whole step waits for them. ", remedy));
  };
  warn(placement.crossing_tensor_groups(), layout.tensor, "tensor", " without overlap");
  if (of_racks || layout.expert * layout.expert_tensor <= domain) {
    warn(placement.crossing_expert_groups(), layout.expert, "expert", "");
  }
}

// Groups that cross domains as they are lose nothing by a spare in another.
int BlockThatStaysTogether(int domain, const SimulatedStep& step) {
  const workloads::Layout& layout = step.prepared.job().layout();
  if (step.placement.crossing_tensor_groups() > 0 || layout.TensorSpan() > domain) return 1;
  const bool whole = step.placement.crossing_expert_groups() == 0 && layout.GroupSpan() <= domain;
  return whole ? layout.GroupSpan() : layout.TensorSpan();
}

}  // namespace

void DescribePlacement(const schema::Scenario& resolved, SimulatedStep& step) {
  const topology::Cluster& cluster = step.prepared.cluster();
  const workloads::Layout& layout = step.prepared.job().layout();
  schema::PlacementResult& placement = step.placement;
  placement.set_kind(resolved.cluster().placement().kind());
  placement.set_idle_accelerators(cluster.accelerators() - layout.ranks());
  if (step.model) {
    const bool in_order = Is(placement.kind(), PlacementKind::kPacked) ||
                          Is(placement.kind(), PlacementKind::kAligned);
    if (layout.tensor > 1) {
      placement.set_crossing_tensor_groups(
          CountCrossing(step.prepared, workloads::Channel::kTensor, in_order));
    }
    if (layout.expert > 1) {
      placement.set_crossing_expert_groups(
          CountCrossing(step.prepared, workloads::Channel::kExpert, in_order));
    }
    const int domain = topology::LargestDomain(cluster);
    WarnOfCrossingGroups(domain, step);
    if (placement.crossing_expert_groups() > 0 && domain > cluster.accelerators_per_node() &&
        resolved.job().routing().deduplicate()) {
      step.warnings.emplace_back(
          "Expert traffic between racks is unvalidated: a token is taken to cross once to each "
          "rack "
          "that it visits, as it was measured to do between nodes.");
    }
    step.block_ranks = BlockThatStaysTogether(domain, step);
  }
  if (!Is(placement.kind(), PlacementKind::kAligned)) return;
  step.block_ranks = AlignedGroupOf(resolved.cluster().placement(), layout);
  placement.set_group(step.block_ranks);
  placement.set_stranded_accelerators(cluster.accelerators() -
                                      topology::RoomFor(cluster, step.block_ranks).ranks);
  if (placement.stranded_accelerators() == 0) return;
  step.warnings.push_back(absl::StrCat(
      FormatCount(placement.stranded_accelerators()), " of ", FormatCount(cluster.accelerators()),
      " accelerators are stranded, since groups of ", FormatCount(step.block_ranks),
      " do not fill their scale-up domains. They are paid for."));
}

}  // namespace goodputsim::scenarios
