// A step that is ready to run: the cluster, the ranks' programs and their routed traffic. Jitter
// samples, faults, the timeline and the Chakra export all start from it. It is immutable, so
// threads may share it. Where the job is a row of tiles that are mostly alike, only those that
// differ are built and routed (tiled_traffic.h), until someone asks for all ranks or for a
// timeline.
//
//   ASSIGN_OR_RETURN(const PreparedStep step, PreparedStep::Of(job, network, placement, {}, how));
//   ASSIGN_OR_RETURN(const sim::Outcome usual, step.Run(how));
//   ASSIGN_OR_RETURN(const sim::Outcome slow, step.RunWith(step.RanksWith({{7, 1.5}}), how));
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "workloads/execution/execution.h"
#include "workloads/step/job.h"
#include "workloads/step/rank_conditions.h"

namespace goodputsim::workloads {

class TiledTraffic;

// The key of the error for a number of replicas that the job cannot have.
inline constexpr char kReplicasKey[] = "job.parallelism.data";

class PreparedStep {
 public:
  // Builds the programs and routes their transfers. Rank r runs on placement[r].
  static absl::StatusOr<PreparedStep> Of(std::shared_ptr<const Job> job, Network network,
                                         std::vector<AcceleratorId> placement,
                                         RankConditions conditions,
                                         const ExecutionOptions& options);

  const Job& job() const { return *job_; }
  const Network& network() const { return network_; }
  const topology::Cluster& cluster() const { return network_.cluster; }
  Site site() const { return {network_, placement_}; }
  const RankConditions& conditions() const { return conditions_; }
  const std::vector<double>& link_bytes() const;  // Payload, by LinkId.
  const std::vector<sim::AlgorithmUse>& algorithms() const;
  // Under local steps, what a round's synchronisation takes. Outcomes are then for the mean step.
  double sync_s() const { return sync_s_; }
  bool is_tiled() const { return tiled_ != nullptr; }
  const Warnings& warnings() const { return warnings_; }
  // With the conditions' slowdowns. A timeline refers to its blocks, ports and groups. If the job
  // has an input pipeline, each program begins with a wait for it, which here has no length.
  const sim::Workload& workload() const;
  // The same without that wait.
  const sim::Workload& executed() const;

  // Under the conditions, jitter aside.
  absl::StatusOr<sim::Outcome> Run(const ExecutionOptions& options) const;
  // The workload's ranks, if these were slow as well.
  std::vector<sim::Rank> RanksWith(SlowRanks also) const;
  // With the ranks at other speeds. Nothing is built or routed again.
  absl::StatusOr<sim::Outcome> RunWith(std::vector<sim::Rank> ranks,
                                       const ExecutionOptions& options) const;
  // The same for speeds that last only for a step.
  absl::StatusOr<sim::Outcome> RunJittered(std::vector<sim::Rank> ranks,
                                           const ExecutionOptions& options) const;
  // As Run, with a timeline of one rank of each program. Where the job is tiled, that is much
  // quicker than a timeline of chosen ranks, but its rank numbers are not the job's.
  absl::StatusOr<sim::Outcome> RecordEachProgram(ExecutionOptions options) const;
  // The same programs with no slow rank, on the cluster without its faults or other traffic.
  absl::StatusOr<sim::Outcome> RunHealthy(const ExecutionOptions& options) const;

  // The step on the places of its first replicas, or on a cluster with further faults. Its programs
  // are built anew, since their order depends on how long transfers take, but not for rough faults.
  absl::StatusOr<PreparedStep> Changed(int replicas, std::vector<topology::Fault> faults,
                                       const ExecutionOptions& options) const;
  // The same step, while these flows run as well.
  absl::StatusOr<PreparedStep> Beside(std::span<const BackgroundFlow> flows,
                                      const ExecutionOptions& options) const;

 private:
  struct Whole;

  explicit PreparedStep(Network network);

  void TryTiles(const ExecutionOptions& options);
  // Empty if they are all as in the first tile.
  std::vector<sim::Rank> UnlikeRanks() const;
  absl::Status BuildWhole(const ExecutionOptions& options, Warnings& warnings) const;
  const Whole& whole() const;
  absl::StatusOr<sim::Outcome> Run(const TiledTraffic& tiled, std::span<const sim::Rank> ranks,
                                   const ExecutionOptions& options) const;
  absl::StatusOr<sim::Outcome> Run(const sim::Workload& workload, const RoutedTraffic& routed,
                                   const ExecutionOptions& options) const;
  // As that, but for the sites' synchronisation.
  absl::StatusOr<sim::Outcome> RunOnce(const sim::Workload& workload, const RoutedTraffic& routed,
                                       const ExecutionOptions& options) const;

  Network network_;
  std::shared_ptr<const Job> job_;
  std::vector<AcceleratorId> placement_;
  RankConditions conditions_;
  Warnings warnings_;
  bool watches_links_ = false;
  double sync_s_ = 0;
  std::shared_ptr<const Tile> tile_;
  std::shared_ptr<const TiledTraffic> tiled_;
  std::shared_ptr<Whole> whole_;
};

}  // namespace goodputsim::workloads
