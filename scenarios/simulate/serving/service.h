// From a scenario with `serving` to its result.
//
//   ASSIGN_OR_RETURN(const ResolvedService service, ResolveService(scenario));
//   ASSIGN_OR_RETURN(const schema::Result result, SimulateService(service, options));
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/formats/request_traces/request_trace.h"
#include "scenarios/schema/result.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "sim/serving/service.h"
#include "workloads/serving/deployment.h"
#include "workloads/serving/replica_memory.h"
#include "workloads/serving/replica_traffic.h"

namespace goodputsim::scenarios {

// Of a synthetic service, only the layout and the members mean anything.
struct ResolvedPool {
  workloads::Deployment deployment = {};
  workloads::ReplicaMemory memory = {};
  workloads::ReplicaTraffic traffic = {};
  std::vector<std::vector<AcceleratorId>> members = {};  // By replica.
  double reload_s = 0;
  double recovery_s = 0;  // From noticing a crash, with the reload.
};

// A scenario with every default filled in and every section checked, and all that its files hold.
struct ResolvedService {
  const schema::Serving& serving() const { return scenario.serving(); }

  schema::Scenario scenario;
  workloads::Network network;
  Warnings warnings = {};
  std::vector<schema::RecordCounts> inputs = {};
  std::shared_ptr<const RequestTraceFile> trace = nullptr;
  std::vector<ResolvedPool> pools = {};  // As in the model.
  std::vector<std::string> causes = {};  // Of failures.
  double failure_trace_s = 0;            // How long a failure trace lasts, unless it repeats.
  sim::ServiceModel model = {};
};

// A model that does not fit is an error with the key serving.parallelism, or that of the prefill
// pool, and too many replicas one with the key serving.replicas or serving.prefill.replicas.
// `trace` spares reading the load's file again: it is that of a service with the same `load`.
absl::StatusOr<ResolvedService> ResolveService(
    schema::Scenario scenario, std::shared_ptr<const RequestTraceFile> trace = nullptr);

// After a change to the scenario's serving.engine.costs or serving.kernels, and to nothing else.
void Reprice(ResolvedService& service);

// Each of these takes further simulations.
struct ServiceExtras {
  bool capacity = true;  // Without it, any load counts as stable.
  bool availability = true;
  bool error_band = true;
  bool report = false;  // The timeline, the outages and the curve.
};
inline constexpr ServiceExtras kNoExtras = {false, false, false};

// Without options.fold, every decode step is an event.
absl::StatusOr<schema::Result> SimulateService(const ResolvedService& service,
                                               const Options& options,
                                               const ServiceExtras& extras = {});

// A short overload may fit in the queues. In the long run, what is above the capacity is rejected.
double SteadyAttainment(const schema::ServingResult& result);

// The most requests a second that all replicas can hold, with the lengths and prefixes of the load.
absl::StatusOr<double> CapacityOf(const sim::ServiceModel& model);

}  // namespace goodputsim::scenarios
