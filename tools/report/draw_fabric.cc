#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "tools/report/draw.h"
#include "topology/cluster/cluster.h"

namespace goodputsim::tools {
namespace {

// With more rails than this, rows would be too thin to read, and a tier becomes one row.
constexpr int kMaxRailsDrawn = 16;

using Cables = std::map<int, std::vector<LinkId>>;  // The two directions, by position.

double RoundedUtilisation(double utilisation) { return std::round(utilisation * 1e5) / 1e5; }

void AddCell(const scenarios::SimulatedStep& simulated, std::span<const LinkId> links,
             schema::FabricDrawing::Row& row) {
  const topology::Cluster& cluster = simulated.prepared.cluster();
  const sim::Outcome& outcome = simulated.outcome;
  double carried_bytes = 0;
  double possible_bytes = 0;
  double peak = 0;
  LinkId busiest = links.front();
  bool broken = false;
  for (const LinkId link : links) {
    const double possible =
        cluster.links()[Index(link)].capacity.bytes_per_s() * outcome.time.seconds();
    if (possible == 0) {
      broken = true;
      continue;
    }
    carried_bytes += simulated.prepared.link_bytes()[Index(link)];
    possible_bytes += possible;
    const double utilisation =
        RoundedUtilisation(simulated.prepared.link_bytes()[Index(link)] / possible);
    if (utilisation > peak) {
      peak = utilisation;
      busiest = link;
    }
  }
  if (broken) row.add_broken(row.peak_size());
  row.set_links(row.links() + std::ssize(links));
  row.add_peak(peak);
  row.add_mean(possible_bytes > 0 ? RoundedUtilisation(carried_bytes / possible_bytes) : 0);
  row.add_name(cluster.LinkName(busiest));
}

void FillRow(const scenarios::SimulatedStep& simulated, const Cables& cables, size_t max_cells,
             schema::FabricDrawing::Row& row) {
  const size_t cells = std::min(cables.size(), max_cells);
  auto cable = cables.begin();
  size_t taken = 0;
  for (size_t cell = 1; cell <= cells; ++cell) {
    std::vector<LinkId> links;
    for (; taken < cell * cables.size() / cells; ++taken, ++cable) {
      links.insert(links.end(), cable->second.begin(), cable->second.end());
    }
    AddCell(simulated, links, row);
  }
}

}  // namespace

schema::FabricDrawing DrawFabric(const scenarios::SimulatedStep& simulated, size_t max_cells) {
  const topology::Cluster& cluster = simulated.prepared.cluster();
  const std::vector<double>& link_bytes = simulated.prepared.link_bytes();
  schema::FabricDrawing drawing;
  if (std::ranges::none_of(link_bytes, [](double bytes) { return bytes > 0; })) return drawing;

  std::map<int, std::map<int, Cables>> tiers;  // By tier and rail.
  for (size_t i = 0; i < link_bytes.size(); ++i) {
    const topology::LinkPlace place = cluster.PlaceOf(MakeId<LinkId>(i));
    const int rail = cluster.nics_per_node() > kMaxRailsDrawn ? -1 : place.rail;
    tiers[place.tier][rail][place.position].push_back(MakeId<LinkId>(i));
  }
  for (const auto& [index, rails] : tiers) {
    schema::FabricDrawing::Tier& tier = *drawing.add_tiers();
    tier.set_name(cluster.tier_names()[index]);
    for (const auto& [rail, cables] : rails) {
      schema::FabricDrawing::Row& row = *tier.add_rows();
      row.set_rail(rail);
      FillRow(simulated, cables, max_cells, row);
    }
  }
  return drawing;
}

}  // namespace goodputsim::tools
