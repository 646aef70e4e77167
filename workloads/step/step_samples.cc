#include "workloads/step/step_samples.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numeric>

#include "sim/base/parallel.h"
#include "sim/base/random.h"
#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// Jitter leaves no two ranks alike, so each sampled step runs every rank's every operation.
constexpr double kOperationsForSampling = 2e7;
constexpr double kOperationsToStartRank = 100;
constexpr double kFewestSampledSteps = 2;
constexpr double kMostSampledSteps = 100;
// The mean of samples is uncertain anyway, so only the smallest steps keep to the plain executor.
constexpr double kExactEventsUnderJitter = 1e6;
// A normal draw could be negative.
constexpr double kLeastJitterFactor = 0.05;

// As many pairs of steps as a fixed amount of work allows.
int AffordableSamples(const PreparedStep& step) {
  const sim::Workload& workload = step.executed();
  std::vector<double> by_program;
  for (const sim::Program& program : workload.programs) {
    double& operations = by_program.emplace_back(kOperationsToStartRank);
    for (const std::vector<sim::Call>& stream : program.streams) {
      for (const sim::Call& call : stream) {
        operations +=
            call.repeat * static_cast<double>(program.blocks[call.block].operations.size());
      }
    }
  }
  double operations = 0;
  for (const sim::Rank& rank : workload.ranks) operations += by_program[rank.program];
  const double affordable =
      std::clamp(kOperationsForSampling / operations, kFewestSampledSteps, kMostSampledSteps);
  return 2 * static_cast<int>(affordable / 2);
}

// Multiplies each rank's slowdown by a normal draw with mean 1. A rank meets the same draw for a
// given seed and sample, whatever the size of the job. Each odd sample mirrors the one before, so
// that luck cannot make a rank faster on average.
std::vector<sim::Rank> JitteredRanks(const PreparedStep& step, size_t sample) {
  std::vector<sim::Rank> ranks = step.workload().ranks;
  RandomStream stream = MakeRandomStream(step.conditions().seed, "jitter", sample / 2);
  boost::random::normal_distribution<double> draw(0, step.conditions().jitter);
  const double sign = sample % 2 == 0 ? 1 : -1;
  for (sim::Rank& rank : ranks) {
    rank.slowdown *= std::max(kLeastJitterFactor, 1 + sign * draw(stream));
  }
  return ranks;
}

absl::Status SampleJitter(const PreparedStep& step, const ExecutionOptions& options, int threads,
                          StepSamples& samples) {
  const int count = samples.count =
      step.conditions().sampled_steps.value_or(AffordableSamples(step));
  std::vector<StepTimes> times(count);
  const absl::Status sampled = TryParallelFor(count, threads, [&](size_t sample) {
    ExecutionOptions own = options;
    if (sample > 0) own.timeline = {};
    own.most_exact_events = std::min(options.most_exact_events, kExactEventsUnderJitter / count);
    if (options.progress) {
      own.progress = [&](absl::string_view /*activity*/, double done) {
        options.progress("Sampling steps under jitter",
                         (static_cast<double>(sample) + done) / count);
      };
    }
    absl::StatusOr<sim::Outcome> outcome = step.RunJittered(JitteredRanks(step, sample), own);
    if (!outcome.ok()) return outcome.status();
    times[sample] = StepTimes::Of(*outcome);
    if (sample == 0) samples.first = *std::move(outcome);
    return absl::OkStatus();
  });
  RETURN_IF_ERROR(sampled);
  for (const StepTimes& one : times) samples.mean.Add(one, 1.0 / count);
  double squares = 0;
  for (const StepTimes& one : times) squares += std::pow(one.time_s - samples.mean.time_s, 2);
  if (count > 1) samples.time_stddev_s = std::sqrt(squares / (count - 1));
  return absl::OkStatus();
}

}  // namespace

StepTimes StepTimes::Of(const sim::Outcome& outcome) {
  const auto sum = [](const auto& parts) {
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  return {outcome.time.seconds(),
          outcome.activity_s,
          outcome.critical_path_comm.seconds(),
          sum(outcome.transfer_s),
          sum(outcome.uncontended_transfer_s),
          outcome.optimistic,
          outcome.approximate,
          outcome.coarse};
}

void StepTimes::Add(const StepTimes& other, double weight) {
  time_s += weight * other.time_s;
  for (size_t i = 0; i < activity_s.size(); ++i) activity_s[i] += weight * other.activity_s[i];
  critical_comm_s += weight * other.critical_comm_s;
  transfer_s += weight * other.transfer_s;
  uncontended_transfer_s += weight * other.uncontended_transfer_s;
  optimistic = optimistic || other.optimistic;
  approximate = approximate || other.approximate;
  coarse = coarse || other.coarse;
}

double StepTimes::compute_s() const {
  double seconds = 0;
  for (int i = 0; i < sim::kActivityCount; ++i) {
    if (sim::kActivities[i].effort == sim::ActivityRow::kComputes) seconds += activity_s[i];
  }
  return seconds;
}

absl::StatusOr<StepSamples> SampleSteps(const PreparedStep& step, const ExecutionOptions& options,
                                        int threads) {
  StepSamples samples;
  if (step.conditions().jitter > 0) {
    RETURN_IF_ERROR(SampleJitter(step, options, threads, samples));
  } else {
    ASSIGN_OR_RETURN(samples.first, step.Run(options));
    samples.mean = StepTimes::Of(samples.first);
  }
  samples.healthy = samples.mean;
  if (step.conditions().none() && !step.cluster().has_faults() && step.network().background.empty())
    return samples;
  ExecutionOptions unrecorded = options;
  unrecorded.timeline = {};
  // Without jitter, hashed routes tie exactly, and the step depends on whether rounding parts them.
  if (step.conditions().jitter > 0 &&
      step.cluster().spec().fabric.routing != topology::Routing::kEcmp)
    unrecorded.most_exact_events = std::min(options.most_exact_events, kExactEventsUnderJitter);
  ASSIGN_OR_RETURN(const sim::Outcome healthy, step.RunHealthy(unrecorded));
  samples.healthy = StepTimes::Of(healthy);
  return samples;
}

}  // namespace goodputsim::workloads
