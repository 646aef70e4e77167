#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/base/format.h"
#include "topology/analysis/analysis.h"
#include "topology/cluster/parts.h"
#include "topology/hardware/graph.h"

namespace goodputsim::topology {
namespace {

std::string DotString(absl::string_view text) {
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", " "}, {"&", "&amp;"}}),
      "\"");
}

// Removed cables are dashed.
void AppendEdge(const std::string& ends, int cables, double bytes_per_s, std::string& dot) {
  absl::StrAppend(&dot, "  ", ends, " [tooltip=", DotString(FormatBandwidth(bytes_per_s)),
                  cables > 1 ? absl::StrCat(", label=\"x", cables, "\"") : "",
                  bytes_per_s == 0 ? ", style=dashed, color=red" : "", "];\n");
}

}  // namespace

std::string ToGraphviz(const Cluster& cluster) {
  const Wiring& wiring = cluster.parts().wiring;
  // Edges run from the lower end, so a tree gets its nodes at the bottom.
  const bool is_tree = wiring.switch_tiers.size() > 1 || wiring.cables.empty();
  std::string dot = absl::StrCat(
      "graph fabric {\n  outputorder=edgesfirst; ",
      is_tree ? "rankdir=BT; ranksep=1.5; splines=line;" : "layout=neato; overlap=false;",
      "\n  node [shape=box, style=filled, fillcolor=white, fontname=\"sans-serif\"];\n  edge "
      "[color=gray50];\n");
  for (int i = 0; i < std::ssize(wiring.switches); ++i) {
    absl::StrAppend(&dot, "  s", i, " [label=", DotString(wiring.switches[i].name),
                    ", fillcolor=lightblue];\n");
  }
  const int per_node = cluster.nics_per_node();
  for (int node = 0; node < cluster.nodes(); ++node) {
    absl::StrAppend(&dot, "  n", node, " [label=", DotString(NodeName(cluster.spec(), node)),
                    "];\n");
    std::map<int, std::pair<int, double>> leaves;
    for (int nic = node * per_node; nic < (node + 1) * per_node; ++nic) {
      auto& [cables, bytes_per_s] = leaves[wiring.nic_cables[nic].leaf];
      ++cables;
      bytes_per_s += wiring.nic_cables[nic].bytes_per_s;
    }
    for (const auto& [leaf, bundle] : leaves) {
      AppendEdge(absl::StrCat("n", node, " -- s", leaf), bundle.first, bundle.second, dot);
    }
  }
  const SwitchGraph graph(wiring);
  for (const Bundle& bundle : graph.bundles()) {
    AppendEdge(absl::StrCat("s", bundle.a, " -- s", bundle.b), bundle.count, bundle.bytes_per_s,
               dot);
  }
  // Unseen edges keep the nodes in order.
  for (int node = 1; is_tree && node < cluster.nodes(); ++node)
    absl::StrAppend(&dot, "  {rank=same; n", node - 1, " -- n", node, " [style=invis]}\n");
  return absl::StrCat(dot, "}\n");
}

}  // namespace goodputsim::topology
