#include "scenarios/validate/published_collectives.h"

#include <algorithm>
#include <set>

#include "scenarios/builtin/builtin.h"
#include "scenarios/calibrate/library_fit.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "workloads/collectives/algorithm.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<PublishedCurve> CurveAt(const Table& table, size_t row) {
  const auto cell = [&](const char* name) {
    const auto column = table.Find(name);
    return column ? std::string(table.cell(row, *column)) : "";
  };
  const std::string fabric = cell("fabric");
  std::vector<Setting> settings = {
      {"cluster.nodes", cell("nodes")},
      {"cluster.accelerators_per_node", cell("accelerators_per_node")}};
  if (fabric != "none") {
    settings.push_back({"cluster.nic.count", cell("nics_per_node")});
    settings.push_back({"cluster.nic.bandwidth", cell("nic_gbps") + " Gb/s"});
    settings.push_back({"cluster.nic.transport", fabric == "ib" ? "infiniband" : "roce"});
  }
  if (!cell("scale_up_domain").empty())
    settings.push_back({"cluster.scale_up.domain", cell("scale_up_domain")});
  if (!cell("protocol").empty())
    settings.push_back({"cluster.collective_library.protocol", cell("protocol")});
  ASSIGN_OR_RETURN(const schema::Scenario scenario,
                   ParseScenario("cluster: {accelerator: " + cell("accelerator") + "}", settings));
  const std::string source = cell("source");
  return PublishedCurve{
      .name = cell("curve"),
      .source = source.substr(0, source.find_first_of("@#, ")),
      .has_transport = fabric == "none" || fabric == "ib" || fabric == "roce",
      .scenario = scenario,
      .request = {.op = cell("op"), .algorithm = cell("algorithm"), .ring_against_tree = false},
      .measured_s = {}};
}

// The logs do not name the algorithm, and a ring with too high an efficiency fits such rows about
// as well. But NCCL is known to reduce large buffers in the switches of one or two full nodes.
bool RanInNetwork(const TimedCollective& row) {
  return row.transfer.collective == sim::Collective::kAllReduce && row.shape.scale_up_reduces &&
         row.shape.largest_island >= 8 && row.shape.island_count() <= 2 &&
         row.transfer.size >= Bytes(int64_t{256} << 20);
}

absl::Status AppendRows(PublishedCurve curve, const schema::CollectiveLibrary& start,
                        size_t library, std::vector<TimedCollective>& rows) {
  Warnings unused;
  curve.scenario.mutable_cluster()->mutable_collective_library()->MergeFrom(start);
  ASSIGN_OR_RETURN(workloads::Network network, ResolveNetwork(curve.scenario, unused));
  network.library.algorithm = workloads::FindAlgorithm(curve.request.algorithm);
  ASSIGN_OR_RETURN(const auto members,
                   PlaceRanks(curve.scenario, network.cluster, network.cluster.accelerators()));
  ASSIGN_OR_RETURN(const sim::Collective collective, ParseOperation(curve.request.op));
  for (size_t p = 0; p < curve.measured_s.size(); ++p) {
    ASSIGN_OR_RETURN(TimedCollective row, TimeOnNetwork({collective, curve.request.sizes[p]},
                                                        network, members, curve.measured_s[p]));
    row.library = library;
    row.algorithm = RanInNetwork(row) ? &workloads::kInNetworkReduction : network.library.algorithm;
    rows.push_back(std::move(row));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<PublishedCurve>> ReadPublishedCurves() {
  std::vector<PublishedCurve> curves;
  for (const bool is_large : {false, true}) {
    const std::string file =
        is_large ? "data/collective_runs_large.csv" : "data/collective_runs.csv";
    ASSIGN_OR_RETURN(const Table table, Table::Parse(BuiltinFiles().at(file), file, {"curve"}));
    for (size_t row = 0; row < table.rows(); ++row) {
      if (curves.empty() || curves.back().name != table.cell(row, *table.Find("curve"))) {
        ASSIGN_OR_RETURN(curves.emplace_back(), CurveAt(table, row));
        curves.back().is_large = is_large;
      }
      ASSIGN_OR_RETURN(const int64_t size, table.Integer(row, *table.Find("size_bytes")));
      ASSIGN_OR_RETURN(const double time_us, table.Number(row, *table.Find("time_us")));
      curves.back().request.sizes.emplace_back(size);
      curves.back().measured_s.push_back(time_us / 1e6);
    }
  }
  return curves;
}

// As the presets of the others extend these.
std::string FittedArchitectureOf(const PublishedCurve& curve) {
  const std::string& architecture = curve.scenario.cluster().accelerator().architecture();
  return architecture == "volta"            ? "ampere"
         : architecture.starts_with("cdna") ? "hopper"
                                            : architecture;
}

absl::StatusOr<schema::LeftOutLibraries> FitPublishedCollectives(
    const schema::CollectiveLibrary& start) {
  ASSIGN_OR_RETURN(const std::vector<PublishedCurve> curves, ReadPublishedCurves());
  std::vector<std::string> architectures;
  std::vector<TimedCollective> rows;
  std::vector<std::string> row_sources;
  std::set<std::string> distinct = {""};
  for (const PublishedCurve& curve : curves) {
    if (!curve.has_transport) continue;
    const size_t library =
        std::ranges::find(architectures, FittedArchitectureOf(curve)) - architectures.begin();
    if (library == architectures.size()) architectures.push_back(FittedArchitectureOf(curve));
    RETURN_IF_ERROR(AppendRows(curve, start, library, rows));
    row_sources.resize(rows.size(), curve.source);
    distinct.insert(curve.source);
  }
  const std::vector<std::string> sources(distinct.begin(), distinct.end());
  std::vector<std::vector<workloads::CollectiveLibrary>> fitted(sources.size());
  ParallelFor(sources.size(), 0, [&](size_t s) {
    std::vector<TimedCollective> others;
    for (size_t r = 0; r < rows.size(); ++r) {
      if (row_sources[r] != sources[s]) others.push_back(rows[r]);
    }
    // Small messages also differ the most between sites.
    fitted[s] = FitLibraries(std::vector(architectures.size(), ToLibrary(start)), others,
                             /*small_weight=*/0.2);
  });
  schema::LeftOutLibraries all;
  for (size_t s = 0; s < sources.size(); ++s) {
    for (size_t l = 0; l < architectures.size(); ++l) {
      const auto uses_it = [&](const PublishedCurve& curve) {
        return curve.source == sources[s] && FittedArchitectureOf(curve) == architectures[l];
      };
      if (s > 0 && std::ranges::none_of(curves, uses_it)) continue;
      schema::LeftOutLibraries::Fit& fit = *all.add_fits();
      fit.set_source(sources[s]);
      fit.set_architecture(architectures[l]);
      *fit.mutable_library() = ToSection(fitted[s][l]);
    }
  }
  return all;
}

}  // namespace goodputsim::scenarios
