// The kinds of job: model, synthetic, step_time and chakra. A new kind is a member of the oneof
// Job.kind, one file that defines a JobKind, and one line in job_kind.cc. Conditions, jitter, the
// input pipeline and the breakdown then apply to it as to the others.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/scenario.pb.h"
#include "scenarios/simulate/options.h"
#include "scenarios/simulate/step/step.h"
#include "sim/program/program.h"
#include "workloads/execution/execution.h"
#include "workloads/layout/layout.h"
#include "workloads/training/step_estimate.h"

namespace goodputsim::scenarios {

// Where a job runs.
struct Site {
  const workloads::Network& network;
  std::span<const AcceleratorId> placement;  // By rank.
};

// A resolved job, ready to give its programs and its closed forms.
class PreparedJob {
 public:
  virtual ~PreparedJob() = default;

  // A job without structure has as many replicas as ranks.
  virtual workloads::Layout layout() const = 0;
  virtual absl::StatusOr<sim::Workload> Build(const Site& site) const = 0;

  // Unset where there is no closed form.
  virtual std::optional<workloads::StepEstimate> Estimate(const Site& /*site*/) const {
    return std::nullopt;
  }
  virtual double LowerBoundSeconds() const { return 0; }
  // A model's layers, priced with these transfer times. Empty for other kinds.
  virtual workloads::StagedModel Staged(const workloads::TransferSeconds& /*seconds*/) const {
    return {};
  }
  // For each stage, or one for all: the factor on compute times on another accelerator. By
  // default, the ratio of the peak rates.
  virtual std::vector<double> SlowdownOn(const schema::Accelerator& other) const;
  // Given each stage's least capacity in bytes.
  virtual schema::MemoryResult Memory(std::span<const double> capacity_bytes) const;
  // Adds what only this kind knows to a step whose time and placement are set.
  virtual void Describe(Step& /*step*/) const {}

 protected:
  // `resolved` must outlive it.
  explicit PreparedJob(const schema::Scenario& resolved) : scenario_(resolved) {}
  const schema::Scenario& scenario() const { return scenario_; }

 private:
  const schema::Scenario& scenario_;
};

struct JobKind {
  schema::Job::KindCase which;
  // Must leave job.parallelism with degrees whose product is the number of ranks.
  absl::Status (*resolve)(schema::Scenario& scenario, Warnings& warnings);
  absl::StatusOr<std::unique_ptr<PreparedJob>> (*prepare)(const schema::Scenario& resolved);
};

JobKind ModelJobKind();
JobKind SyntheticJobKind();
JobKind StepTimeJobKind();
JobKind ChakraJobKind();

absl::StatusOr<JobKind> KindOf(const schema::Scenario& scenario);
absl::StatusOr<std::unique_ptr<PreparedJob>> PrepareJob(const schema::Scenario& resolved);

}  // namespace goodputsim::scenarios
