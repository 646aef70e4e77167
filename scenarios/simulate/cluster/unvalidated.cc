#include "scenarios/simulate/cluster/unvalidated.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/load.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kUnvalidatedMark[] = " is unvalidated: ";

// Those that the job runs on, and that it was not calibrated on.
std::vector<const schema::Accelerator*> UnvalidatedParts(const schema::Scenario& scenario) {
  std::vector<const schema::Accelerator*> parts = {&scenario.cluster().accelerator()};
  for (const schema::MixedNodes& mixed : scenario.conditions().mixed_nodes()) {
    parts.push_back(&mixed.accelerator());
  }
  std::erase_if(parts, [&](const schema::Accelerator* part) {
    return !part->has_unvalidated() ||
           std::ranges::count(scenario.serving().engine().calibrated_on(), part->name()) > 0 ||
           std::ranges::any_of(scenario.job().framework().calibrated_on(), [&](const auto& step) {
             return step.traits().accelerator() == part->name();
           });
  });
  return parts;
}

std::string MarkOf(const schema::Accelerator& part) {
  return absl::StrCat(part.has_name() ? part.name() : "The accelerator", kUnvalidatedMark,
                      "nothing was fitted to it, and it borrows the kernel constants of ",
                      part.unvalidated().borrows_from());
}

std::string PcieCaveat(const schema::Cluster& cluster) {
  if (cluster.accelerators_per_node() == 1 ||
      cluster.scale_up().bandwidth() > cluster.accelerator().host_bandwidth()) {
    return "";
  }
  return absl::StrCat(" PCIe is taken as one switch with ",
                      FormatBandwidth(cluster.scale_up().bandwidth()),
                      " for each accelerator, which a server with two sockets may not reach.");
}

// What tells one part from another.
std::string FiguresOf(const schema::Accelerator& part) {
  return absl::StrCat(part.peak_flops().fp16(), " ", part.memory(), " ", part.memory_bandwidth(),
                      " ", part.scale_up_bandwidth());
}

// `name` alone selects no preset.
void WarnOfRenamedPart(const schema::Accelerator& part, Warnings& warnings) {
  static const std::map<std::string, std::string> kPresetByFigures = [] {
    std::map<std::string, std::string> all;
    for (const std::string& name : CatalogNames("accelerator")) {
      all[FiguresOf(ParseSection<schema::Accelerator>(name, "accelerator").value())] = name;
    }
    return all;
  }();
  const CatalogEntry* named = FindInCatalog("accelerator", part.name());
  if (named == nullptr) return;
  const auto same = kPresetByFigures.find(FiguresOf(part));
  if (same == kPresetByFigures.end() ? part.has_peak_flops() : same->second == named->name) return;
  warnings.push_back(absl::StrCat(
      "The accelerator is named ", part.name(), ", but has ",
      same == kPresetByFigures.end() ? "no preset's figures" : "the figures of " + same->second,
      ". For that part, set cluster.accelerator to ", named->name, ", not its name."));
}

void WarnOfBorrowedPrices(const schema::Scenario& scenario, Warnings& warnings) {
  const std::string& name = scenario.cluster().accelerator().name();
  const schema::Cost& cost = scenario.cost();
  if (name.empty() || std::ranges::count(CatalogNames("accelerator"), name) > 0 ||
      cost.has_rental_price() || cost.prices().has_accelerator()) {
    return;
  }
  warnings.push_back(absl::StrCat(name, " has no default price, and takes that of h100-sxm. Set ",
                                  "cost.prices.accelerator or cost.rental_price."));
}

}  // namespace

void WarnOfUnvalidatedJob(const schema::Scenario& scenario, Warnings& warnings) {
  const schema::Cluster& cluster = scenario.cluster();
  WarnOfBorrowedPrices(scenario, warnings);
  if (scenario.serving().has_synthetic()) return;
  if (!scenario.job().has_model() && !scenario.has_serving()) {
    WarnOfUnvalidatedCollectives(cluster, warnings);
    return;
  }
  WarnOfRenamedPart(cluster.accelerator(), warnings);
  for (const schema::Accelerator* part : UnvalidatedParts(scenario)) {
    warnings.push_back(absl::StrCat(
        MarkOf(*part), ", which may be off by ", std::lround(100 * part->unvalidated().error()),
        "%.", part == &cluster.accelerator() ? PcieCaveat(cluster) : "", " Measure a few ",
        scenario.has_serving() ? "runs" : "steps", " on it, and use `calibrate`."));
  }
}

void WarnOfUnvalidatedCollectives(const schema::Cluster& cluster, Warnings& warnings) {
  const schema::Accelerator& part = cluster.accelerator();
  WarnOfRenamedPart(part, warnings);
  const schema::CollectiveLibrary& library = cluster.collective_library();
  if (!part.has_unvalidated() ||
      (library.has_measured_on() && library.measured_on() == part.name()))
    return;
  warnings.push_back(absl::StrCat(MarkOf(part), " and collective costs that were measured on ",
                                  "other parts.", PcieCaveat(cluster),
                                  " Run nccl-tests on it, and use `calibrate`."));
}

bool IsUnvalidatedMark(absl::string_view warning) {
  return absl::StrContains(warning, kUnvalidatedMark);
}

double BorrowedError(const schema::Scenario& scenario) {
  double error = 0;
  for (const schema::Accelerator* part : UnvalidatedParts(scenario)) {
    error = std::max(error, part->unvalidated().error());
  }
  return std::log1p(error);
}

}  // namespace goodputsim::scenarios
