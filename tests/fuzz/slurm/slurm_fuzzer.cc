// Slurm topology files and their host lists, and the fabric that follows from one.
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "scenarios/formats/slurm/slurm_topology.h"
#include "topology/cluster/cluster.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  // The fuzzer must not choose files to open. A backslash could join the word from two lines.
  if (absl::StrContains(absl::AsciiStrToLower(text), "include") || absl::StrContains(text, '\\'))
    return 0;
  const auto slurm = goodputsim::scenarios::ParseSlurmTopology(text, "fuzz");
  if (!slurm.ok() || slurm->hosts.size() > 1000) return 0;
  const auto cluster = goodputsim::topology::BuildCluster(
      {.nodes = static_cast<int>(slurm->hosts.size()),
       .accelerators_per_node = 2,
       .host_names = slurm->hosts,
       .scale_up = {.blocks = slurm->blocks},
       .fabric = {.kind = goodputsim::topology::FabricKind::kSlurm, .tree = slurm->tree}});
  if (cluster.ok()) cluster->CheckConnected().IgnoreError();
  return 0;
}
