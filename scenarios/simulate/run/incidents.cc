#include "scenarios/simulate/run/incidents.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"
#include "sim/failures/stated_faults.h"

namespace goodputsim::scenarios {
namespace {

constexpr int kMaxIncidents = 10'000;

std::string KeyOfIncident(int index) { return absl::StrCat("failures.incidents[", index, "]"); }

// nullopt: the part exists, but the job does not depend on it.
absl::StatusOr<std::optional<topology::PartAddress>> LocateIncident(
    const std::string& key, const schema::Incident& incident, topology::JobHardware& hardware) {
  const topology::FailureDomains& domains = hardware.domains();
  if (incident.has_switch_()) {
    const absl::StatusOr<int> index = domains.FindSwitch(incident.switch_());
    if (!index.ok()) return BadInput(key + ".switch", index.status().message());
    return hardware.Find(Component::kSwitch, domains.Switch(*index).name);
  }
  const char* part = incident.has_rack() ? "rack" : "node";
  const int64_t number = incident.has_rack() ? incident.rack() : incident.node();
  const int count = incident.has_rack() ? domains.racks() : hardware.cluster().nodes();
  if (number >= count) {
    return BadInput(absl::StrCat(key, ".", part), "the cluster has no ", part, " ", number,
                    ". Choose one from 0 to ", count - 1, ".");
  }
  if (incident.has_rack()) return hardware.Find(Component::kRack, absl::StrCat(part, number));
  const int position = hardware.PositionOf(static_cast<int>(number));
  if (position < 0) return std::nullopt;
  return topology::PartAddress{hardware.GroupsOf(Component::kNode)[0], position};
}

// A cause that the sources or the trace have already gets the incident's faults too.
int AddStatedKind(sim::FaultKind kind, const std::string& cause, FaultSetup& setup) {
  const auto known = std::ranges::find_if(setup.causes, [&](const FaultCause& one) {
    return one.name == cause && one.effect == kind.effect;
  });
  kind.cause = static_cast<int>(known - setup.causes.begin());
  kind.stated = true;
  if (known == setup.causes.end()) setup.causes.push_back({cause, kind.effect});
  setup.model->causes = static_cast<int>(setup.causes.size());
  setup.model->kinds.push_back(kind);
  return static_cast<int>(setup.model->kinds.size()) - 1;
}

}  // namespace

std::string CauseOf(const schema::Incident& incident) {
  return incident.name().empty() ? "incident" : incident.name();
}

absl::Status CheckIncidents(const schema::Scenario& scenario) {
  const auto& incidents = scenario.failures().incidents();
  if (incidents.empty()) return absl::OkStatus();
  constexpr char kKey[] = "failures.incidents";
  if (scenario.has_serving()) {
    return BadInput(kKey, "a service takes none. To stop a replica at a stated time, use ",
                    "serving.outages.");
  }
  if (!scenario.job().phases().empty()) {
    return BadInput(kKey, "each of job.phases has a clock of its own, so a stated time falls in ",
                    "none. Simulate one phase by itself, or remove them.");
  }
  if (incidents.size() > kMaxIncidents) {
    return BadInput(kKey, "there are more than ", FormatCount(kMaxIncidents),
                    ". Put them in a file, as failures.trace.");
  }
  for (int i = 0; i < incidents.size(); ++i) {
    if (incidents[i].part_case() != schema::Incident::PART_NOT_SET) continue;
    return BadInput(KeyOfIncident(i),
                    "say what fails, such as node: 17, switch: leaf3 or rack: 2.");
  }
  return absl::OkStatus();
}

absl::Status AddIncidents(const schema::Scenario& scenario, topology::JobHardware& hardware,
                          FaultSetup& setup, Warnings& warnings) {
  FaultKinds own_kinds(scenario.recovery());
  std::map<int, int> kinds;  // From their numbers in own_kinds to those in the setup.
  std::vector<sim::Fault> faults;
  for (int i = 0; i < scenario.failures().incidents_size(); ++i) {
    const schema::Incident& incident = scenario.failures().incidents(i);
    ASSIGN_OR_RETURN(const std::optional<topology::PartAddress> address,
                     LocateIncident(KeyOfIncident(i), incident, hardware));
    if (!address) {
      warnings.push_back(KeyOfIncident(i) +
                         " has no effect, since the job does not use that part.");
      continue;
    }
    FaultDetails details;
    details.effect = FindChoice<sim::Effect>(incident.effect()).value_or(sim::Effect::kCrash);
    const int own = own_kinds.Intern(CauseOf(incident), address->group, details);
    if (!kinds.contains(own)) kinds[own] = AddStatedKind(own_kinds[own], CauseOf(incident), setup);
    faults.push_back({.time = sim::OnFaultClock(incident.at()),
                      .repair = sim::OnFaultClock(incident.repair()),
                      .kind = kinds[own],
                      .part = address->part});
  }
  if (faults.empty()) return absl::OkStatus();
  sim::FailureModel& model = *setup.model;
  model.parts = hardware.parts();
  // The event log of a run has its incidents in it.
  const auto is_same = [all = model.kinds, recorded = setup.trace.has_value()](
                           const sim::Fault& other, const sim::Fault& stated) {
    const sim::FaultKind& a = all[other.kind];
    const sim::FaultKind& b = all[stated.kind];
    return recorded && a.cause == b.cause && a.parts == b.parts && other.part == stated.part;
  };
  model.faults = sim::WithStatedFaults(std::move(model.faults), std::move(faults), is_same);
  if (setup.outside_closed_forms.empty()) setup.outside_closed_forms = "the stated incidents";
  return absl::OkStatus();
}

void WarnOfLateIncidents(const schema::Failures& failures, double end_s, Warnings& warnings) {
  const auto is_late = [&](const schema::Incident& incident) { return incident.at() >= end_s; };
  const auto& incidents = failures.incidents();
  const auto late = std::ranges::count_if(incidents, is_late);
  if (late == 0) return;
  const auto first = static_cast<int>(std::ranges::find_if(incidents, is_late) - incidents.begin());
  warnings.push_back(absl::StrCat(
      KeyOfIncident(first), late > 1 ? absl::StrCat(" and ", late - 1, " more have") : " has",
      " no effect, since the run is over after ", FormatSeconds(end_s), "."));
}

}  // namespace goodputsim::scenarios
