#include "scenarios/validate/collective_accuracy.h"

#include <algorithm>
#include <vector>

#include "scenarios/builtin/builtin.h"
#include "scenarios/calibrate/library_fit.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/collective.h"
#include "scenarios/simulate/comparison.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

// One run of nccl-tests.
struct Curve {
  std::string name;
  std::string accelerator;
  schema::Scenario scenario;
  CollectiveRequest request;
  std::vector<double> measured_s;
};

absl::StatusOr<std::vector<Curve>> ReadCurves() {
  constexpr char kFile[] = "data/collective_runs.csv";
  ASSIGN_OR_RETURN(const Table table, Table::Parse(BuiltinFiles().at(kFile), kFile, {"curve"}));
  std::vector<Curve> curves;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* column) {
      return std::string(table.cell(row, *table.Find(column)));
    };
    if (curves.empty() || curves.back().name != cell("curve")) {
      std::vector<Setting> settings = {
          {"cluster.nodes", cell("nodes")},
          {"cluster.accelerators_per_node", cell("accelerators_per_node")}};
      if (cell("fabric") != "none") {
        settings.push_back({"cluster.nic.count", cell("nics_per_node")});
        settings.push_back({"cluster.nic.bandwidth", cell("nic_gbps") + " Gb/s"});
        settings.push_back(
            {"cluster.nic.transport", cell("fabric") == "ib" ? "infiniband" : cell("fabric")});
      }
      ASSIGN_OR_RETURN(
          const schema::Scenario scenario,
          ParseScenario("cluster: {accelerator: " + cell("accelerator") + "}", settings));
      curves.push_back({cell("curve"),
                        cell("accelerator"),
                        scenario,
                        {.op = cell("op"), .ring_against_tree = false},
                        {}});
    }
    ASSIGN_OR_RETURN(const int64_t size, table.Integer(row, *table.Find("size_bytes")));
    ASSIGN_OR_RETURN(const double time_us, table.Number(row, *table.Find("time_us")));
    curves.back().request.sizes.emplace_back(size);
    curves.back().measured_s.push_back(time_us / 1e6);
  }
  return curves;
}

// The logs do not name the algorithm, and a ring with too high an efficiency fits such rows about
// as well. But NCCL is known to reduce large buffers in the switches of one or two full nodes.
bool RanInNetwork(const TimedCollective& row) {
  return row.transfer.collective == sim::Collective::kAllReduce && row.shape.scale_up_reduces &&
         row.shape.largest_island >= 8 && row.shape.island_count() <= 2 &&
         row.transfer.size >= Bytes(int64_t{256} << 20);
}

}  // namespace

absl::StatusOr<schema::Accuracy> MeasureCollectiveAccuracy(const Options& options) {
  constexpr int64_t kLargeBytes = int64_t{16} << 20;
  ASSIGN_OR_RETURN(const std::vector<Curve> curves, ReadCurves());
  schema::Accuracy accuracy;
  accuracy.set_name("Collectives against nccl-tests");
  std::vector<double> all;
  std::vector<double> large;
  std::map<std::string, std::vector<double>> by_op;
  std::map<std::string, std::vector<double>> by_accelerator;
  std::map<std::string, std::vector<double>> by_nodes;
  for (const Curve& curve : curves) {
    ASSIGN_OR_RETURN(
        const schema::CollectiveResult result,
        SimulateCollective(curve.scenario, curve.request, {.fold = options.fold, .progress = {}}));
    for (int p = 0; p < result.points_size(); ++p) {
      const schema::CollectiveResult::Point& simulated = result.points(p);
      schema::Accuracy::Point& point = *accuracy.add_points();
      point.set_id(absl::StrCat(curve.name, " ",
                                FormatBinaryBytes(static_cast<double>(simulated.size_bytes()))));
      point.set_series(curve.name);
      point.set_predicted_s(simulated.time_s());
      point.set_measured_s(curve.measured_s[p]);
      all.push_back(point.predicted_s() / point.measured_s() - 1);
      if (simulated.size_bytes() < kLargeBytes) continue;
      large.push_back(all.back());
      by_op[curve.request.op].push_back(all.back());
      by_accelerator[curve.accelerator].push_back(all.back());
      by_nodes[curve.scenario.cluster().nodes() == 1 ? "one" : "several"].push_back(all.back());
    }
  }
  *accuracy.add_slices() = SummariseErrors("all", "all sizes", all, 0.12);
  *accuracy.add_slices() = SummariseErrors("all", "from 16 MiB", large, 0.05, 0.15);
  for (const auto& [by, slices] :
       {std::pair{"operation", &by_op}, {"accelerator", &by_accelerator}, {"nodes", &by_nodes}}) {
    for (const auto& [name, errors] : *slices)
      *accuracy.add_slices() = SummariseErrors(by, name + ", from 16 MiB", errors);
  }
  return accuracy;
}

absl::StatusOr<std::map<std::string, schema::CollectiveLibrary>> FitPublishedCollectives(
    const schema::CollectiveLibrary& start) {
  ASSIGN_OR_RETURN(std::vector<Curve> curves, ReadCurves());
  std::vector<std::string> architectures;
  std::vector<TimedCollective> rows;
  for (Curve& curve : curves) {
    Warnings unused;
    *curve.scenario.mutable_cluster()->mutable_collective_library() = start;
    ASSIGN_OR_RETURN(const workloads::Network network, ResolveNetwork(curve.scenario, unused));
    ASSIGN_OR_RETURN(const auto members,
                     PlaceRanks(curve.scenario, network.cluster, network.cluster.accelerators()));
    ASSIGN_OR_RETURN(const sim::Collective collective, ParseOperation(curve.request.op));
    const std::string& architecture = curve.scenario.cluster().accelerator().architecture();
    const size_t library = std::ranges::find(architectures, architecture) - architectures.begin();
    if (library == architectures.size()) architectures.push_back(architecture);
    for (size_t p = 0; p < curve.measured_s.size(); ++p) {
      ASSIGN_OR_RETURN(rows.emplace_back(), TimeOnNetwork({collective, curve.request.sizes[p]},
                                                          network, members, curve.measured_s[p]));
      rows.back().library = library;
      if (RanInNetwork(rows.back())) rows.back().algorithm = &workloads::kInNetworkReduction;
    }
  }
  const auto fitted = FitLibraries(std::vector(architectures.size(), ToLibrary(start)), rows);
  std::map<std::string, schema::CollectiveLibrary> libraries;
  for (size_t l = 0; l < fitted.size(); ++l) libraries[architectures[l]] = ToSection(fitted[l]);
  return libraries;
}

}  // namespace goodputsim::scenarios
