// Fits the nccl-ARCHITECTURE presets to the published nccl-tests times, with all sources and
// without each in turn, and rewrites them and data/collective_left_out.textproto:
//
//   bazel run //tools/fit_collectives -- "$PWD/scenarios/builtin"
#include <iostream>
#include <string>

#include "scenarios/files/load.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/validate/published_collectives.h"
#include "sim/base/status.h"
#include "tools/cli/signals.h"

namespace goodputsim::tools {
namespace {

// Where the fit starts, and what it is drawn back to. Hop times are those of NCCL 2.30's tuning
// model less the wire's latency, and a ring's round is its whole network hop. largest_round is
// where that model changes protocol; it is not fitted. Efficiencies start just under each
// protocol's payload share. A deep tree's is the mean ratio of that model's bandwidth caps beyond
// two nodes to those on two.
constexpr char kStart[] = R"(
kind: nccl
ll: {setup: 6.6 us, network_setup: 10 us, scale_up_hop: 0.2 us, network_hop: 1 us, network_round: 2.7 us, largest_round: 8 kB, scale_up_efficiency: 0.3, network_efficiency: 0.3, local_copy: 0.4}
ll128: {setup: 14 us, network_setup: 10 us, scale_up_hop: 1.4 us, network_hop: 2 us, network_round: 4 us, largest_round: 400 kB, scale_up_efficiency: 0.7, network_efficiency: 0.89, local_copy: 0.4}
simple: {setup: 20 us, network_setup: 10 us, scale_up_hop: 2.9 us, network_hop: 12 us, network_round: 14 us, scale_up_efficiency: 0.8, network_efficiency: 0.97, local_copy: 0.4}
in_network: {setup: 60 us, network_setup: 10 us, scale_up_hop: 5 us, network_hop: 12 us, scale_up_efficiency: 0.6, network_efficiency: 0.95, local_copy: 0, per_peer: 2 us}
point_to_point: {setup: 20 us, network_setup: 20 us, scale_up_hop: 3 us, network_hop: 12 us, scale_up_efficiency: 0.75, network_efficiency: 0.92, local_copy: 0.3, per_peer: 0.5 us, network_peer: 0.3 us}
point_to_point_ll: {setup: 8 us, network_setup: 20 us, scale_up_hop: 1 us, network_hop: 5 us, scale_up_efficiency: 0.4, network_efficiency: 0.4, local_copy: 0.3, per_peer: 0.3 us, network_peer: 0.3 us}
tree_efficiency: 0.9
deep_tree_efficiency: 0.76
tree_hop_factor: 1.5
)";

absl::Status WritePresets(const std::string& folder) {
  ASSIGN_OR_RETURN(const auto start, scenarios::ParseSection<schema::CollectiveLibrary>(kStart));
  ASSIGN_OR_RETURN(const schema::LeftOutLibraries all, scenarios::FitPublishedCollectives(start));
  std::string left_out = "# LeftOutLibraries, written by tools/fit_collectives.\n";
  for (const schema::LeftOutLibraries::Fit& fit : all.fits()) {
    if (!fit.source().empty()) {
      absl::StrAppend(&left_out, "fits { ", fit.ShortDebugString(), " }\n");
      continue;
    }
    RETURN_IF_ERROR(scenarios::WriteWholeFile(
        absl::StrCat(folder, "/presets/collective_library/nccl-", fit.architecture(), ".yaml"),
        absl::StrCat(
            "# NCCL on ", fit.architecture(),
            ", fitted to published nccl-tests times.\n# Written by tools/fit_collectives.\n",
            scenarios::ToYaml(fit.library()))));
  }
  return scenarios::WriteWholeFile(folder + "/data/collective_left_out.textproto", left_out);
}

}  // namespace
}  // namespace goodputsim::tools

int main(int argc, char** argv) {
  goodputsim::tools::CleanUpOnSignals();
  const absl::Status status =
      argc == 2 ? goodputsim::tools::WritePresets(argv[1])
                : absl::InvalidArgumentError("Usage: fit_collectives BUILTIN_FOLDER");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
