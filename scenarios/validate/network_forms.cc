// Windows, hosts and meshes beside their limits, and the models of congestion beside max-min.
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/collective.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/validate/forms.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kMovedBytes = 16e9;

absl::StatusOr<double> TimeOn(const std::string& cluster, const std::string& op, int64_t ranks,
                              const Options& options) {
  ASSIGN_OR_RETURN(
      const schema::Scenario scenario,
      ParseScenario(absl::StrCat("cluster: {collective_library: ideal, ", cluster, "}")));
  ASSIGN_OR_RETURN(const schema::CollectiveResult result,
                   SimulateCollective(scenario,
                                      {.op = op,
                                       .sizes = {Bytes::Round(kMovedBytes)},
                                       .ranks = ranks,
                                       .ring_against_tree = false},
                                      options));
  return result.points(0).time_s();
}

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckNetworkForms(const Options& options) {
  struct Limit {
    const char* name;
    const char* cluster;
    const char* op;
    int ranks;
    double bytes_per_s;  // Of the size, at the limit.
  };
  constexpr double kWindowBytes = 4 << 20;
  const std::vector<Limit> limits = {
      {"One stream: 4 MiB in each 100 ms",
       "accelerator: h100-sxm, nodes: 2, accelerators_per_node: 1, sites: {count: 2, bandwidth: "
       "100 Gb/s, latency: 50 ms}",
       "send_recv", 2, kWindowBytes / 0.1},
      {"16 streams",
       "accelerator: h100-sxm, nodes: 2, accelerators_per_node: 1, sites: {count: 2, bandwidth: "
       "100 Gb/s, latency: 5 ms, streams: 16}",
       "send_recv", 2, 16 * kWindowBytes / 0.01},
      {"A host's 60 Gb/s of TCP, on one NIC of eight",
       "accelerator: h100-sxm, nodes: 2, nic: {transport: tcp}", "broadcast", 9, 7.5e9},
      {"The same on all eight", "accelerator: h100-sxm, nodes: 2, nic: {transport: tcp}",
       "broadcast", 16, 7.5e9},
      {"Two accelerators of a mesh: one link", "accelerator: mi300x, nodes: 1", "all_reduce", 2,
       64e9},
      {"Four of them: three links each", "accelerator: mi300x, nodes: 1", "all_reduce", 4,
       3 * 64e9 / 1.5}};
  std::vector<schema::Check> checks;
  for (const Limit& limit : limits) {
    ASSIGN_OR_RETURN(const double time_s, TimeOn(limit.cluster, limit.op, limit.ranks, options));
    checks.push_back(Compare("16 GB against the limits of windows, hosts and meshes", limit.name,
                             CheckUnit::kSeconds, time_s, kMovedBytes / limit.bytes_per_s, 0.02));
  }
  for (const auto& [name, op, ranks] : {std::tuple("a lone flow", "broadcast", 2),
                                        std::tuple("a ring of 128", "all_reduce", 128)}) {
    const std::string cluster =
        "accelerator: h100-sxm, nodes: 128, accelerators_per_node: 1, fabric: {kind: fat_tree, "
        "radix: 8, congestion: ";
    ASSIGN_OR_RETURN(const double fair_s, TimeOn(cluster + "none}", op, ranks, options));
    for (const char* model : {"pfc", "dcqcn"}) {
      ASSIGN_OR_RETURN(const double time_s, TimeOn(cluster + model + "}", op, ranks, options));
      checks.push_back(Compare("Without congestion, against max-min",
                               absl::StrCat(model, ", ", name), CheckUnit::kSeconds, time_s, fair_s,
                               0.02));
    }
  }
  return checks;
}

}  // namespace goodputsim::scenarios
