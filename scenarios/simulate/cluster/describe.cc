#include "scenarios/simulate/cluster/describe.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "scenarios/files/text/printable.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "sim/base/status.h"
#include "topology/analysis/analysis.h"
#include "topology/cluster/bill_of_materials.h"

namespace goodputsim::scenarios {
namespace {

void DescribeCounts(const topology::Cluster& cluster, schema::TopologyResult& result) {
  const topology::BillOfMaterials bill = topology::CountMaterials(cluster);
  result.set_accelerators(cluster.accelerators());
  result.set_nodes(cluster.nodes());
  result.set_nics(bill.nics);
  result.set_scale_up_domains(bill.scale_up_switches);
  result.set_switches(bill.switches);
  result.set_links(bill.cables);
  result.set_optics(bill.optics);
  for (const topology::SwitchTierCount& count : topology::CountSwitchTiers(cluster)) {
    schema::TopologyResult::SwitchTier& tier = *result.add_switch_tiers();
    tier.set_name(count.name);
    tier.set_switches(count.switches);
    tier.set_used_ports(count.used_ports);
    tier.set_first(count.first);
    tier.set_last(count.last);
  }
  result.set_tiers(result.switch_tiers_size());
  for (const topology::CableTierCount& count : topology::CountCableTiers(cluster)) {
    schema::TopologyResult::LinkTier& tier = *result.add_link_tiers();
    tier.set_name(count.name);
    tier.set_links(count.cables);
    tier.set_capacity_bytes_per_s(count.bytes_per_s);
    tier.set_first(count.first);
    tier.set_last(count.last);
  }
}

void DescribePaths(const topology::Cluster& cluster, const ProgressCallback& progress,
                   schema::TopologyResult& result) {
  const topology::HopCounts hops = topology::CountHops(cluster, progress);
  result.set_hops_sampled(hops.sampled);
  for (int switches = 0; switches < std::ssize(hops.fractions); ++switches) {
    if (hops.fractions[switches] == 0) continue;
    schema::TopologyResult::HopCount& count = *result.add_hop_counts();
    count.set_switches(switches);
    count.set_pair_fraction(hops.fractions[switches]);
    result.set_mean_hops(result.mean_hops() + switches * hops.fractions[switches]);
    result.set_max_hops(switches);
  }
  if (progress) progress("Finding the bisection", 0);
  const int half = cluster.nodes() / 2;
  result.set_bisection_bytes_per_s(topology::BisectionBandwidth(cluster).bytes_per_s());
  result.set_full_bisection_bytes_per_s(cluster.spec().nic.bandwidth.bytes_per_s() * half *
                                        cluster.nics_per_node());
}

}  // namespace

absl::StatusOr<schema::TopologyResult> DescribeTopology(schema::Scenario scenario,
                                                        const Options& options,
                                                        std::string* graphviz) {
  Warnings warnings;
  std::vector<schema::RecordCounts> inputs;
  ASSIGN_OR_RETURN(const topology::Cluster cluster, ResolveCluster(scenario, warnings, &inputs));
  if (absl::Status partition = cluster.CheckConnected(); !partition.ok()) {
    if (absl::StartsWith(KeyOf(partition), "conditions")) return partition;
    std::string& sentence = warnings.emplace_back(partition.message());
    sentence.front() = absl::ascii_toupper(sentence.front());
  }
  schema::TopologyResult result;
  result.set_format(kFormatVersion);
  result.set_version(kVersion);
  for (const std::string& warning : warnings) result.add_warnings(warning);
  result.mutable_inputs()->Add(inputs.begin(), inputs.end());
  result.set_kind(scenario.cluster().fabric().kind());
  result.set_routing(scenario.cluster().fabric().routing());
  if (cluster.spec().sites.count > 1) result.set_sites(cluster.spec().sites.count);
  DescribeCounts(cluster, result);
  DescribePaths(cluster, options.progress, result);
  // Within a label, a backslash is written twice.
  if (graphviz != nullptr)
    *graphviz = SpellOutControls(topology::ToGraphviz(cluster), "\n", R"(\\x)");
  return result;
}

}  // namespace goodputsim::scenarios
