#include "tools/commands/commands.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/simulate/cluster/describe.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// More lengths than this are summed up by their mean and maximum.
constexpr int kHopCountsShown = 6;

template <typename Tier>
std::string NameRange(const Tier& tier) {
  return tier.first() == tier.last() ? tier.first()
                                     : absl::StrCat(tier.first(), " to ", tier.last());
}

std::string HopsText(const schema::TopologyResult& result) {
  std::string text = absl::StrCat(FormatNumber(result.mean_hops()), " on average, ",
                                  result.max_hops(), " at most");
  if (result.hop_counts_size() > 1 && result.hop_counts_size() <= kHopCountsShown) {
    absl::StrAppend(&text, " (",
                    absl::StrJoin(result.hop_counts(), ", ",
                                  [](std::string* out, const auto& count) {
                                    absl::StrAppend(out, count.switches(), ": ",
                                                    FormatPercent(count.pair_fraction()));
                                  }),
                    ")");
  }
  return absl::StrCat(text, result.hops_sampled() ? ", sampled" : "");
}

std::string TopologyView(const schema::TopologyResult& result, const Style& style) {
  TextTable facts;
  if (result.nodes() > 1) {
    facts.Add(
        {"bisection", absl::StrCat(FormatBandwidth(result.bisection_bytes_per_s()), " each way, ",
                                   FormatPercent(result.bisection_bytes_per_s() /
                                                 result.full_bisection_bytes_per_s()),
                                   " of non-blocking")});
  }
  if (result.max_hops() > 0) facts.Add({"switches crossed", HopsText(result)});
  facts.Add({"hardware", absl::StrCat(Counted(result.switches(), "switch", "switches"), ", ",
                                      Counted(result.links(), "link", "links"), ", ",
                                      Counted(result.optics(), "optic", "optics"), ", ",
                                      Counted(result.nics(), "NIC", "NICs"))});
  facts.Add({"scale-up", Counted(result.scale_up_domains(), "domain", "domains")});
  if (result.has_sites()) {
    facts.Add({"sites", absl::StrCat(result.sites(),
                                     ", each with such a fabric. The bisection is between them")});
  }
  facts.Add({"routing", result.routing()});

  TextTable switches({"tier", "switches", "ports used", "names for conditions.switches"}, "lrrl");
  for (const auto& tier : result.switch_tiers()) {
    switches.Add({tier.name(), FormatCount(tier.switches()), FormatCount(tier.used_ports()),
                  NameRange(tier)});
  }
  TextTable links({"tier", "links", "each way", "names for conditions.links"}, "lrrl");
  for (const auto& tier : result.link_tiers()) {
    links.Add({tier.name(), FormatCount(tier.links()), FormatBandwidth(tier.capacity_bytes_per_s()),
               NameRange(tier)});
  }
  const std::string headline =
      absl::StrCat(result.kind(), " fabric of ", Counted(result.tiers(), "tier", "tiers"), " for ",
                   Counted(result.accelerators(), "accelerator", "accelerators"), " in ",
                   Counted(result.nodes(), "node", "nodes"));
  std::string inputs;
  for (const schema::RecordCounts& counts : result.inputs()) {
    inputs += Wrap(absl::StrCat(counts.file(), " has ", scenarios::DescribeRecords(counts)));
  }
  return absl::StrCat(style.Bold(headline), "\n\n", facts.Render(style), "\n",
                      switches.Render(style), "\n", links.Render(style), inputs.empty() ? "" : "\n",
                      inputs);
}

absl::Status RunTopology(Invocation& call) {
  ASSIGN_OR_RETURN(const schema::Scenario scenario, call.LoadScenario());
  std::string graphviz;
  ASSIGN_OR_RETURN(
      const schema::TopologyResult result,
      scenarios::DescribeTopology(scenario, call.options(), call.Has("dot") ? &graphviz : nullptr));
  call.WarnAll(result.warnings());
  if (call.Has("dot")) RETURN_IF_ERROR(call.WriteOutput("dot", graphviz));
  if (!call.PrintData(result)) call.out() << TopologyView(result, call.style());
  return absl::OkStatus();
}

}  // namespace

Command TopologyCommand() {
  return {
      .name = "topology",
      .summary = "Describe the network that a scenario builds",
      .description =
          "Reports tiers, switches, links, optics, bisection bandwidth and hop counts, and the "
          "names by which conditions.links and conditions.switches slow or remove a part. The "
          "scenario needs only a cluster.",
      .positionals = {ScenarioPositional()},
      .flags = {{.name = "dot",
                 .value = "FILE.dot",
                 .help = "Write the fabric for Graphviz",
                 .output = true}},
      .common = {Common::kSet, Common::kJson, Common::kCsv, Common::kSeed},
      .examples = {"goodputsim topology llama3-405b-16k --set cluster.fabric.oversubscription=3"},
      .run = RunTopology};
}

}  // namespace goodputsim::tools
