#include "scenarios/simulate/step/job_strategy.h"

#include <algorithm>
#include <string>
#include <utility>

#include "scenarios/files/divisors.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/step/sites.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "workloads/schedules/schedule.h"

namespace goodputsim::scenarios {
namespace {

// Each takes an entry in a program, so this bounds the memory at about a gigabyte.
constexpr double kMostChunkPasses = 2e7;

// "tensor 8 x pipeline 16 x data 256".
std::string DescribeDegrees(const schema::Parallelism& degrees) {
  std::string text;
  for (const auto& [name, degree] :
       {std::pair("tensor", degrees.tensor()), std::pair("context", degrees.context()),
        std::pair("pipeline", degrees.pipeline()), std::pair("data", degrees.data())}) {
    if (degree > 1) absl::StrAppend(&text, text.empty() ? "" : " x ", name, " ", degree);
  }
  return text;
}

absl::Status ResolveOrder(schema::Parallelism& degrees) {
  for (const std::string& axis : WordsOf<workloads::Axis>()) {
    const auto count = std::count(degrees.order().begin(), degrees.order().end(), axis);
    if (count > 1) return BadInput("job.parallelism.order", axis, " stands twice. Remove one.");
    if (count == 0) degrees.add_order(axis);
  }
  return absl::OkStatus();
}

absl::Status CheckBatch(const schema::Job& job) {
  const int64_t data = job.parallelism().data();
  const int64_t batch = job.global_batch();
  const int64_t round = data * job.micro_batch();
  if (batch % round == 0) return absl::OkStatus();
  const std::string fewer = NearestValues(
      data, data, [&](int64_t other) { return batch % (other * job.micro_batch()) == 0; });
  return BadInput("job.global_batch", batch, " does not divide among data ", data,
                  " x micro_batch ", job.micro_batch(), ". Use ", NearestMultiples(round, batch),
                  fewer.empty() ? "" : ", or set job.parallelism.data to ", fewer, ".");
}

absl::Status CheckBidirectional(const schema::Job& job) {
  const int64_t stages = job.parallelism().pipeline();
  if (stages % 2 != 0) {
    return BadInput("job.parallelism.pipeline", job.schedule(), " needs an even number of stages. ",
                    "Use ", NearestMultiples(2, stages), ".");
  }
  if (job.parallelism().virtual_stages() > 1) {
    return BadInput("job.parallelism.virtual_stages", job.schedule(),
                    " does not interleave. Use 1.");
  }
  const int64_t microbatches = MicrobatchesOf(job);
  if (microbatches % 2 == 0 && microbatches >= 2 * stages) return absl::OkStatus();
  const int64_t each = job.has_global_batch() ? job.parallelism().data() * job.micro_batch() : 1;
  return BadInput(job.has_global_batch() ? "job.global_batch" : "job.microbatches", job.schedule(),
                  " needs an even number of microbatches, at least ", 2 * stages,
                  ", and there are ", microbatches, ". Use ",
                  microbatches < 2 * stages ? absl::StrCat(2 * stages * each)
                                            : NearestMultiples(2 * each, microbatches * each),
                  ".");
}

void ResolveOverlap(bool bidirectional, schema::Job& job) {
  schema::Overlap overlap;
  const schema::Overlap& usual = job.framework().overlap();
  const bool of_peers = !job.framework().overlaps_only_zero3() || job.parallelism().zero() == 3;
  overlap.set_gradient(usual.gradient() && of_peers);
  overlap.set_parameter(usual.parameter() && of_peers);
  overlap.set_tensor(usual.tensor());
  overlap.set_context(usual.context());
  overlap.set_pipeline(usual.pipeline());
  overlap.set_expert(usual.expert() || bidirectional);
  overlap.MergeFrom(job.overlap());
  *job.mutable_overlap() = overlap;
}

}  // namespace

absl::Status ResolveDegrees(schema::Scenario& scenario, Warnings& warnings) {
  schema::Parallelism& degrees = *scenario.mutable_job()->mutable_parallelism();
  const int64_t accelerators = AcceleratorCount(scenario.cluster());
  const int64_t replica = degrees.tensor() * degrees.context() * degrees.pipeline();
  if (!degrees.has_data()) degrees.set_data(std::max<int64_t>(1, accelerators / replica));
  if (degrees.data() > accelerators / replica) {
    const double ranks = static_cast<double>(replica) * static_cast<double>(degrees.data());
    return BadInput("job.parallelism", DescribeDegrees(degrees), " needs ",
                    ranks < 1e18 ? FormatCount(replica * degrees.data()) : FormatLargeCount(ranks),
                    " ranks, but the cluster has ", FormatCount(accelerators), ". ",
                    replica <= accelerators
                        ? absl::StrCat("Use data ", accelerators / replica, ", or add nodes.")
                        : "Lower a degree, or add nodes.");
  }
  if (const int64_t ranks = replica * degrees.data(); ranks < accelerators) {
    warnings.push_back(absl::StrCat("The job uses ", FormatCount(ranks), " of ",
                                    FormatCount(accelerators), " accelerators; ",
                                    FormatCount(accelerators - ranks), " are idle."));
  }
  return ResolveOrder(degrees);
}

absl::Status ResolveSchedule(schema::Job& job) {
  const workloads::Schedule* schedule = workloads::FindSchedule(job.schedule());
  if (schedule == nullptr) return BadInput("job.schedule", "there is no such schedule. Use 1f1b.");
  const schema::Parallelism& degrees = job.parallelism();
  if (job.batch_case() == schema::Job::BATCH_NOT_SET) {
    job.set_microbatches(degrees.pipeline() * (schedule->bidirectional ? 2 : 1));
  }
  if (job.has_global_batch()) RETURN_IF_ERROR(CheckBatch(job));
  if (schedule->bidirectional) RETURN_IF_ERROR(CheckBidirectional(job));
  const auto chunks = static_cast<double>(degrees.pipeline() * degrees.virtual_stages());
  if (static_cast<double>(MicrobatchesOf(job)) * chunks > kMostChunkPasses) {
    return BadInput(job.has_global_batch() ? "job.global_batch" : "job.microbatches",
                    FormatCount(MicrobatchesOf(job)), " microbatches in one step are too many to ",
                    "simulate on this pipeline. Use at most ",
                    FormatCount(static_cast<int64_t>(kMostChunkPasses / chunks)), ".");
  }
  ResolveOverlap(schedule->bidirectional, job);
  return absl::OkStatus();
}

absl::Status RefuseModelKeys(const schema::Job& job, Warnings& warnings) {
  const schema::Parallelism& degrees = job.parallelism();
  for (const auto& [key, given] : {
           std::pair("job.parallelism.expert", degrees.expert() > 1),
           std::pair("job.parallelism.expert_tensor", degrees.has_expert_tensor()),
           std::pair("job.parallelism.shard_group", degrees.has_shard_group()),
           std::pair("job.parallelism.layers_per_stage", degrees.layers_per_stage_size() > 0),
           std::pair("job.routing", job.has_routing()),
           std::pair("job.recompute_parts", job.recompute_parts_size() > 0),
           std::pair("job.recompute_layers", job.has_recompute_layers()),
           std::pair("job.optimizer", job.has_optimizer()),
           std::pair("job.sgd_momentum", job.has_sgd_momentum()),
           std::pair("job.master_weights", job.has_master_weights()),
           std::pair("job.master_remainders", job.has_master_remainders()),
           std::pair("job.optimizer_precision", job.has_optimizer_precision()),
           std::pair("job.optimizer_in_backward", job.has_optimizer_in_backward()),
           std::pair("job.lora", job.has_lora()),
           std::pair("job.offload", job.offload_size() > 0),
       }) {
    if (given) return BadInput(key, "it applies only to a job with a model. Remove it.");
  }
  for (const auto& [key, given] : {
           std::pair("job.recompute", !Is(job.recompute(), Recompute::kNone)),
           std::pair("job.parallelism.zero", degrees.zero() > 1),
           std::pair("job.flash_attention", !job.flash_attention()),
           std::pair("job.gradient_precision", job.has_gradient_precision()),
           std::pair("job.dropout", job.has_dropout()),
       }) {
    if (given) warnings.push_back(absl::StrCat(key, " has no effect on a job without a model."));
  }
  return absl::OkStatus();
}

workloads::Layout LayoutOf(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const auto degree = [](int64_t value) { return std::max(1, static_cast<int>(value)); };
  workloads::Layout layout = {.tensor = degree(degrees.tensor()),
                              .context = degree(degrees.context()),
                              .data = degree(degrees.data()),
                              .pipeline = degree(degrees.pipeline()),
                              .expert = degree(degrees.expert()),
                              .expert_tensor = degree(degrees.expert_tensor()),
                              .sites = degree(job.outer_step().sites())};
  for (int i = 0; i < degrees.order_size(); ++i) {
    layout.order[i] = ChoiceOf<workloads::Axis>(degrees.order(i));
  }
  return layout;
}

workloads::Strategy StrategyOf(const schema::Job& job) {
  const schema::Parallelism& degrees = job.parallelism();
  const schema::Overlap& overlap = job.overlap();
  workloads::Strategy strategy = {
      .layout = LayoutOf(job),
      .schedule = workloads::FindSchedule(job.schedule()),
      .microbatches = static_cast<int>(MicrobatchesOf(job)),
      .virtual_stages = static_cast<int>(degrees.virtual_stages()),
      .zero = static_cast<int>(degrees.zero()),
      .shard_group = static_cast<int>(degrees.shard_group()),
      .prefetch = static_cast<int>(degrees.prefetch()),
      .overlap = {overlap.gradient(), overlap.parameter(), overlap.tensor(), overlap.context(),
                  overlap.pipeline(), overlap.expert()},
      .compression = {std::max(1.0, job.compression().ratio()), job.compression().encode(),
                      job.compression().decode()}};
  if (strategy.zero >= 2 && degrees.pipeline() > 1 && job.framework().pipeline_keeps_weights()) {
    strategy.zero = 1;
    strategy.gradient_shard = strategy.shards() > 1;
  }
  strategy.buckets_only_first_chunk = job.framework().buckets_only_first_chunk();
  strategy.all_reduces_below_zero3 = job.framework().all_reduces_below_zero3();
  // A forward pass runs beside a backward pass, which on the last stage must not be its own.
  if (overlap.expert() && degrees.expert() > 1 && degrees.pipeline() > 1 &&
      job.schedule() == workloads::OneForwardOneBackward().name) {
    strategy.extra_warm_up = 1;
  }
  if (strategy.layout.sites > 1) strategy.local_steps = LocalStepsOf(job);
  if (job.has_bucket_parameters())
    strategy.bucket_parameters = static_cast<double>(job.bucket_parameters());
  return strategy;
}

int64_t MicrobatchesOf(const schema::Job& job) {
  if (!job.has_global_batch()) return job.microbatches();
  const int64_t round = job.parallelism().data() * job.micro_batch();
  return (job.global_batch() + round - 1) / round;
}

double SequencesPerStep(const schema::Job& job) {
  if (job.has_global_batch()) return static_cast<double>(job.global_batch());
  return static_cast<double>(job.microbatches()) *
         static_cast<double>(job.parallelism().data() * job.micro_batch());
}

double TokensPerStep(const schema::Job& job) {
  return SequencesPerStep(job) * static_cast<double>(job.sequence_length());
}

}  // namespace goodputsim::scenarios
