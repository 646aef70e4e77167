// Lays a trace's rows onto the job's hardware.
#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/failure_traces/changing_fleet.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/run/fault_setup.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/failures/recorded_faults.h"

namespace goodputsim::scenarios {
namespace {

RunDuration FromMicroseconds(int64_t microseconds) {
  return RunDuration::FromTicks(microseconds).Times(1000);
}

constexpr char kOutsideJob[] = "on hardware that the job does not use";

class FailureTraceMapper {
 public:
  FailureTraceMapper(const schema::Scenario& scenario, const FailureTrace& trace,
                     topology::JobHardware& hardware, Warnings& warnings)
      : scenario_(scenario),
        trace_(trace),
        hardware_(hardware),
        warnings_(warnings),
        kinds_(scenario.recovery()),
        summary_(trace.summary) {}

  absl::StatusOr<FaultSetup> SetUp(double work_s) && {
    if (const std::vector<std::string> keys = TraceKeysIn(scenario_.failures());
        !keys.empty() && trace_.planned_mtbf_s) {
      warnings_.push_back(absl::StrCat("This event log is read with ", absl::StrJoin(keys, ", "),
                                       " set, so it may not give the run that wrote it."));
    }
    GuessComponents();
    RETURN_IF_ERROR(NumberNodes());
    // On a cluster of the trace's size every node keeps its place, in the job or not.
    keeps_places_ = trace_nodes_ == hardware_.cluster().nodes();
    record_.nodes = keeps_places_ ? hardware_.nodes() : trace_nodes_;
    for (const TraceFault& fault : trace_.faults) RETURN_IF_ERROR(Lay(fault));
    const FailureRates rates = Rates(work_s);
    record_.span = sim::OnFaultClock(summary_.span_s());
    if (trace_.starts_at_first_fault && trace_.faults.size() > 1) {
      // Wrapping around must not put the last fault on top of the first.
      record_.span +=
          sim::OnFaultClock(summary_.span_s() / static_cast<double>(trace_.faults.size() - 1));
    }
    record_.repeat = scenario_.failures().repeat();
    if (record_.repeat && record_.span == RunDuration()) {
      return BadInput("failures.repeat",
                      "the trace spans no time. Say where it ends with failures.to.");
    }
    Describe();
    const double expected_faults = record_.repeat ? FaultsInWholeLaps(work_s) : 0;
    FaultSetup setup = std::move(kinds_).Finish(
        hardware_, sim::MakeRecordedFaults(std::move(record_), hardware_.nodes()));
    setup.rates = rates;
    setup.expected_faults = expected_faults;
    setup.host_names = std::move(host_names_);
    setup.outside_closed_forms = "a trace's own timing";
    setup.trace = std::move(summary_);
    return setup;
  }

 private:
  Component ComponentOf(const TraceFault& fault) const {
    return trace_.details[fault.details].component.value_or(guesses_[fault.target]);
  }

  // A row without a component is about a node, unless it names a part of the fabric.
  void GuessComponents() {
    guesses_.assign(trace_.targets.size(), Component::kNode);
    std::vector<bool> guessed(trace_.targets.size());
    for (const TraceFault& fault : trace_.faults) {
      const std::string& name = trace_.targets[fault.target];
      if (trace_.details[fault.details].component || guessed[fault.target] || NodeIndexOf(name))
        continue;
      guessed[fault.target] = true;
      if (absl::StrContains(name, '/')) {
        guesses_[fault.target] = Component::kLink;
      } else if (hardware_.Find(Component::kSwitch, name)) {
        guesses_[fault.target] = Component::kSwitch;
      } else if (hardware_.Find(Component::kRack, name)) {
        guesses_[fault.target] = Component::kRack;
      }
    }
  }

  // Returns false unless every name is an index, or a name that the cluster knows.
  bool NumberByName(const std::set<int32_t>& named) {
    for (const int32_t target : named) {
      std::optional<int> node = NodeIndexOf(trace_.targets[target]);
      if (!node) {
        const absl::StatusOr<NodeId> known = hardware_.domains().FindNode(trace_.targets[target]);
        if (!known.ok()) return false;
        node = static_cast<int>(Index(*known));
      }
      node_numbers_[target] = *node;
    }
    return true;
  }

  absl::Status NumberNodes() {
    std::set<int32_t> named;
    for (const TraceFault& fault : trace_.faults) {
      if (IsInNode(ComponentOf(fault))) named.insert(fault.target);
    }
    node_numbers_.assign(trace_.targets.size(), 0);
    by_name_ = NumberByName(named);
    int64_t needed = std::ssize(named);
    if (by_name_ && needed > 0)
      needed = int64_t{1} + *std::max_element(node_numbers_.begin(), node_numbers_.end());
    const schema::Failures& failures = scenario_.failures();
    const int64_t cluster_nodes = hardware_.cluster().nodes();
    const bool is_spot = !trace_.fleet_nodes && LooksLikeSpotTrace(trace_, named);
    const int64_t nodes = failures.has_trace_nodes() ? failures.trace_nodes()
                          : is_spot                  ? cluster_nodes
                                    : trace_.fleet_nodes.value_or(std::max(needed, cluster_nodes));
    // The numbers of instances are names like any other.
    if (is_spot && needed > nodes) {
      by_name_ = false;
      needed = std::ssize(named);
    }
    for (const TraceFault& fault : trace_.faults) {
      if (!by_name_ || node_numbers_[fault.target] < std::min(nodes, kMaxRanks)) continue;
      return trace_.Error(
          fault, absl::StrCat("node ", trace_.targets[fault.target], " is beyond the trace's ",
                              FormatCount(std::min(nodes, kMaxRanks)),
                              " nodes, which count from 0. Correct it, or --nodes."));
    }
    trace_nodes_ = static_cast<int>(nodes);
    shares_positions_ = nodes < needed;
    if (shares_positions_) {
      ASSIGN_OR_RETURN(node_numbers_, SharePositions(trace_, named, nodes, warnings_));
      return absl::OkStatus();
    }
    if (!failures.has_trace_nodes() && !trace_.fleet_nodes &&
        (!by_name_ || nodes > cluster_nodes)) {
      warnings_.push_back(absl::StrCat(
          "A trace does not show the nodes that never failed, so this one is taken to cover ",
          FormatCount(nodes),
          ". If it covers another number, give --nodes (failures.trace_nodes)."));
    }
    int64_t rank = 0;
    for (const int32_t target : named) {
      if (!by_name_) node_numbers_[target] = static_cast<int>(rank++ * nodes / needed);
    }
    return absl::OkStatus();
  }

  // nullopt: the part exists, but the job does not depend on it.
  absl::StatusOr<std::optional<topology::PartAddress>> Locate(const TraceFault& fault,
                                                              Component component) {
    if (component == Component::kJob)
      return topology::PartAddress{hardware_.GroupsOf(component)[0], 0};
    if (IsInNode(component)) {
      const int group = hardware_.GroupsOf(component)[0];
      const int per_node = hardware_.group(group).per_node;
      if (fault.part >= per_node) {
        return trace_.Error(fault, absl::StrCat("part: a node has ", per_node, " of the component ",
                                                WordFor(component), ", counted from 0."));
      }
      const int node = node_numbers_[fault.target];
      const int position = keeps_places_ ? hardware_.PositionOf(node) : node;
      if (position < 0) return std::nullopt;
      const std::string& name = trace_.targets[fault.target];
      if (record_.nodes == hardware_.nodes() && !NodeIndexOf(name) && !shares_positions_)
        host_names_.try_emplace(position, name);
      return topology::PartAddress{group, position * per_node + fault.part};
    }
    std::string name = trace_.targets[fault.target];
    if (component == Component::kRack && NodeIndexOf(name)) name = "rack" + name;
    if (const std::optional<topology::PartAddress> address = hardware_.Find(component, name))
      return address;
    const topology::FailureDomains& domains = hardware_.domains();
    if (component == Component::kRack) {
      const std::optional<int> rack =
          absl::StartsWith(name, "rack") ? NodeIndexOf(name.substr(4)) : std::nullopt;
      if (rack && *rack < domains.racks()) return std::nullopt;
      return trace_.Error(
          fault, absl::StrCat("there is no ", Excerpt(name), ". The racks are rack0 to rack",
                              domains.racks() - 1, "."));
    }
    const bool is_link = component == Component::kLink;
    const absl::StatusOr<int> index = is_link ? domains.FindCable(name) : domains.FindSwitch(name);
    if (!index.ok()) return trace_.Error(fault, index.status().message());
    return hardware_.Find(component,
                          (is_link ? domains.Cable(*index) : domains.Switch(*index)).name);
  }

  absl::Status Lay(const TraceFault& fault) {
    const FaultDetails& details = trace_.details[fault.details];
    Component component = ComponentOf(fault);
    const bool cuts_link =
        details.effect == sim::Effect::kLinkDown || details.effect == sim::Effect::kFlap;
    // A row that names only the node means one of its NICs.
    if (component == Component::kNode && cuts_link) component = Component::kNic;
    if (component == Component::kLink && NodeIndexOf(trace_.targets[fault.target])) {
      return trace_.Error(
          fault,
          "a link has a name such as node3/nic0. For a node's own, write the component nic.");
    }
    if (cuts_link && !CarriesTraffic(component)) {
      return trace_.Error(fault, absl::StrCat("the effect ", WordFor(details.effect),
                                              " needs the component nic, link or switch."));
    }
    ASSIGN_OR_RETURN(const std::optional<topology::PartAddress> address, Locate(fault, component));
    if (!address) {
      ++outside_job_;
      return absl::OkStatus();
    }
    const bool degrades = sim::Degrades(details.effect);
    if (!fault.repair_us && !degrades && component != Component::kJob &&
        (scenario_.recovery().has_spare_nodes() || scenario_.recovery().has_in_process())) {
      return trace_.Error(
          fault, absl::StrCat("this record gives no time to repair, which recovery.",
                              scenario_.recovery().has_spare_nodes() ? "spare_nodes" : "in_process",
                              " needs. Add a duration, or set failures.repair."));
    }
    const int kind = kinds_.Intern(trace_.causes[fault.cause], address->group, details);
    if (component == Component::kJob) kinds_.NoteFaultOfJob(kind, fault.repair_us.value_or(0) > 0);
    if (IsLateArrival(trace_, fault)) late_arrivals_.insert(kind);
    if (kind == std::ssize(record_.parts_per_node)) {
      record_.parts_per_node.push_back(hardware_.group(address->group).per_node);
    }
    const RunDuration notice =
        sim::IsAnnounced(details.effect) ? kinds_[kind].delay : RunDuration();
    const RunDuration unrepaired = degrades ? RunDuration::Never() : RunDuration();
    record_.faults.push_back(
        {.time = FromMicroseconds(fault.time_us) - notice,
         .repair = fault.repair_us ? FromMicroseconds(*fault.repair_us) : unrepaired,
         .kind = kind,
         .part = address->part});
    return absl::OkStatus();
  }

  FailureRates Rates(double work_s) const {
    const double scale = static_cast<double>(hardware_.nodes()) / record_.nodes;
    double stops = 0;
    double detection_s = 0;
    RunDuration previous = RunDuration::Never();
    for (const sim::Fault& fault : record_.faults) {
      if (late_arrivals_.contains(fault.kind)) continue;
      if (!kinds_.Interrupts(fault.kind) || std::exchange(previous, fault.time) == fault.time)
        continue;
      const double weight = record_.parts_per_node[fault.kind] > 0 ? scale : 1;
      stops += weight;
      detection_s += weight * kinds_.DetectionSeconds(fault.kind);
    }
    FailureRates rates;
    if (stops > 0) {
      const double gaps = trace_.starts_at_first_fault && stops > scale ? stops - scale : stops;
      rates = {.mtbf_s = (summary_.span_s() > 0 ? summary_.span_s() : work_s) / gaps,
               .detection_s = detection_s / stops};
    }
    rates.mtbf_s = trace_.planned_mtbf_s.value_or(rates.mtbf_s);
    rates.memory_mtbf_s = trace_.planned_memory_mtbf_s;
    rates.state_mtbf_s = trace_.planned_state_mtbf_s;
    return rates;
  }

  double FaultsInWholeLaps(double work_s) const {
    const double scale = static_cast<double>(hardware_.nodes()) / record_.nodes;
    double faults = 0;
    for (const sim::Fault& fault : record_.faults)
      faults += record_.parts_per_node[fault.kind] > 0 ? scale : 1;
    return faults * std::floor(work_s / record_.span.seconds());
  }

  void Describe() {
    summary_.set_nodes(trace_nodes_);
    SkipUsedRecords(kOutsideJob, outside_job_, summary_);
    std::string rule =
        by_name_ ? "" : "Hosts are spread evenly over the trace's nodes in order of name. ";
    if (shares_positions_) rule = "A new name takes the place of a host that has left. ";
    const std::string job_nodes = FormatCount(hardware_.nodes());
    if (record_.nodes == hardware_.nodes()) {
      rule += "Each node keeps its place.";
    } else if (record_.nodes > hardware_.nodes()) {
      absl::StrAppend(&rule, "The job's ", job_nodes, " nodes are a block of the trace's ",
                      FormatCount(trace_nodes_), ", which the seed picks for each replication.");
    } else {
      absl::StrAppend(&rule, "Copies of the trace's ", FormatCount(trace_nodes_),
                      " nodes cover the job's ", job_nodes,
                      "; the seed shifts all but the first in time, for each replication. That ",
                      "evens out busy and quiet periods, which a model from fit keeps.");
    }
    summary_.set_mapping(rule);
  }

  const schema::Scenario& scenario_;
  const FailureTrace& trace_;
  topology::JobHardware& hardware_;
  Warnings& warnings_;
  FaultKinds kinds_;
  schema::TraceSummary summary_;
  std::vector<Component> guesses_;  // By target.
  std::vector<int> node_numbers_;   // By target.
  std::map<int, std::string> host_names_;
  std::set<int> late_arrivals_;  // Kinds that are no failures.
  bool by_name_ = true;
  bool shares_positions_ = false;
  int trace_nodes_ = 1;
  bool keeps_places_ = true;
  int64_t outside_job_ = 0;
  sim::FaultRecord record_;
};

}  // namespace

void SkipUsedRecords(const char* reason, int64_t records, schema::TraceSummary& summary) {
  if (records == 0) return;
  schema::TraceSummary::Skipped& line = *summary.add_skipped_because();
  line.set_reason(reason);
  line.set_records(records);
  summary.set_used(summary.used() - records);
  summary.set_skipped(summary.skipped() + records);
}

absl::StatusOr<FaultSetup> SetUpTrace(const schema::Scenario& scenario, const FailureTrace& trace,
                                      double work_s, topology::JobHardware& hardware,
                                      Warnings& warnings) {
  if (trace.fleet_nodes <= hardware.nodes() || scenario.failures().has_trace_nodes())
    return FailureTraceMapper(scenario, trace, hardware, warnings).SetUp(work_s);
  FailureTrace narrow = NarrowFleet(trace, hardware.nodes());
  SkipUsedRecords(kOutsideJob, std::ssize(trace.faults) - std::ssize(narrow.faults),
                  narrow.summary);
  ASSIGN_OR_RETURN(FaultSetup setup,
                   FailureTraceMapper(scenario, narrow, hardware, warnings).SetUp(work_s));
  setup.trace->set_nodes(trace.fleet_nodes.value_or(0));
  setup.trace->set_mapping(
      absl::StrCat("The job takes the first ", FormatCount(hardware.nodes()),
                   " nodes to arrive, and any other that is there when one of them leaves."));
  return setup;
}

}  // namespace goodputsim::scenarios
