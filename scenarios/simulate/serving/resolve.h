// The parts of ResolveService, each in the file of its name.
#pragma once

#include <string>

#include "scenarios/simulate/serving/service.h"

namespace goodputsim::scenarios {

// Refuses the first key of `section` that is set and among `names`, or with `all_but` not among
// them. The message follows the key.
absl::Status RefuseKeys(const google::protobuf::Message& section, const std::string& key,
                        std::initializer_list<absl::string_view> names, absl::string_view message,
                        bool all_but = false);

// Whether it asks for another number than the default.
bool SetsReplications(const schema::Scenario& scenario);

// check_sections.cc: refuses what a service would ignore.
absl::Status CheckSectionsOfService(const schema::Scenario& scenario);
// resolve_load.cc
absl::Status ResolveLoad(ResolvedService& service);
// resolve_engine.cc: the defaults of the model, the precisions and the limits.
absl::Status ResolveEngine(schema::Scenario& scenario, Warnings& warnings);
// deployment.cc. `prefill` says which pool.
std::string KeyOfPool(bool prefill);
absl::Status CheckLayout(const schema::Serving& serving, const workloads::ServingLayout& layout,
                         const std::string& key);
workloads::Deployment DeploymentOf(const schema::Scenario& resolved, bool prefill);
absl::StatusOr<workloads::ReplicaMemory> FitInMemory(const schema::Scenario& resolved,
                                                     bool prefill);
// place_replicas.cc: gives the pools their members, and fills in serving.replicas.
absl::Status PlaceReplicas(ResolvedService& service);
// resolve_outages.cc
absl::Status ResolveOutages(ResolvedService& service);
// The slowest of storage, the replica's NICs and each accelerator's link to its host.
double ReloadSeconds(const ResolvedService& service, const ResolvedPool& pool);

}  // namespace goodputsim::scenarios
