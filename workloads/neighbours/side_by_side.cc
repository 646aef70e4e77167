#include "workloads/neighbours/side_by_side.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "sim/engine/engine.h"
#include "sim/executor/executor.h"
#include "sim/executor/transport.h"
#include "sim/network/models.h"

namespace goodputsim::workloads {
namespace {

constexpr int32_t kStepOver = sim::Transport::kEventKinds;

// `ends` are those of a job's steps, after a first entry of 0.
bool IsSteady(std::span<const double> ends, double tolerance, double share_of_horizon) {
  const size_t steps = ends.size() - 1;
  const double mean_s = ends.back() / static_cast<double>(steps);
  double furthest_s = 0;
  double changes_s = 0;
  for (size_t step = 1; step < steps; ++step) {
    furthest_s = std::max(furthest_s, std::abs(ends[step] - mean_s * static_cast<double>(step)));
    changes_s += std::abs(ends[step + 1] - 2 * ends[step] + ends[step - 1]);
  }
  if (furthest_s > tolerance * ends.back()) return false;
  const double drift_s = std::abs(ends[steps] - ends[steps - 1] - ends[1]);
  const bool drifts = drift_s > 0.9 * changes_s;
  return !drifts || drift_s / 2 <= tolerance * mean_s * share_of_horizon;
}

class SideBySide {
 public:
  SideBySide(std::span<const PlacedStep* const> steps, const sim::Traffic& traffic,
             const Horizon& horizon, const std::vector<bool>& asked)
      : horizon_(horizon),
        ticks_(traffic.system.congestion().model == sim::Congestion::Model::kDcqcn),
        network_(sim::MakeNetwork(engine_, traffic.system, nullptr)),
        transport_(traffic, engine_, *network_) {
    for (const PlacedStep* step : steps) {
      jobs_.push_back({step,
                       {step->workload, step->usage, classes_, transport_, nullptr, [](double) {},
                        sim::NextIndex(job_of_group_)}});
      if (!asked.empty()) jobs_.back().asked = asked[jobs_.size() - 1];
      job_of_group_.resize(job_of_group_.size() + step->workload.group_count(),
                           static_cast<uint32_t>(jobs_.size() - 1));
    }
  }

  absl::StatusOr<MeanSteps> Run() {
    for (uint32_t job = 0; job < jobs_.size(); ++job)
      RETURN_IF_ERROR(Continue(job, jobs_[job].executor.RunStreams()));
    while (true) {
      std::optional<sim::Event> event = engine_.Next();
      GOODPUT_CHECK(event.has_value());
      if (event->kind == kStepOver) {
        RunningJob& job = jobs_[event->index];
        job.ends.push_back(engine_.now().seconds());
        if (IsOver()) break;
        job.start = engine_.now();
        RETURN_IF_ERROR(Continue(event->index, job.executor.Restart(job.start)));
        continue;
      }
      std::optional<uint32_t> group;
      transport_.Handle(*event, group);
      if (!group) continue;
      const uint32_t job = job_of_group_[*group];
      const bool runs = jobs_[job].executor.EndTransfer(*group);
      if (!runs || jobs_[job].executor.idle()) RETURN_IF_ERROR(Continue(job, runs));
    }
    MeanSteps means = {{}, settled_, Work()};
    for (const RunningJob& job : jobs_) means.seconds.push_back(job.mean_s());
    return means;
  }

 private:
  struct RunningJob {
    double mean_s() const { return ends.back() / static_cast<double>(ends.size() - 1); }

    const PlacedStep* step;
    sim::Executor executor;
    bool asked = true;
    Duration start = {};
    std::vector<double> ends = {0};
  };

  // If the job has no transfer under way, its step's end is known.
  absl::Status Continue(uint32_t index, bool runs) {
    RunningJob& job = jobs_[index];
    if (runs && !job.executor.idle()) return absl::OkStatus();
    if (!runs || job.ends.size() == 1) RETURN_IF_ERROR(job.executor.Finish().status());
    Duration end = job.executor.end();
    if (job.step->input)
      end += Duration::Seconds(job.step->input->StallSeconds((end - job.start).seconds()));
    engine_.SetTimer(end, {kStepOver, index});
    return absl::OkStatus();
  }

  int64_t Work() const {
    constexpr int64_t kOperationsInAMicrosecond = 200;
    constexpr int64_t kFlowsInAMicrosecond = 3;
    int64_t operations = 0;
    for (const RunningJob& job : jobs_) operations += job.executor.operations();
    constexpr double kTicksOfAJobSecond = 2000;
    const double of_ticks = ticks_ ? kTicksOfAJobSecond * engine_.now().seconds() : 0;
    return static_cast<int64_t>(of_ticks) * std::ssize(jobs_) +
           operations / kOperationsInAMicrosecond + transport_.flows() / kFlowsInAMicrosecond;
  }

  bool AreSteady(size_t steps) const {
    constexpr size_t kThoroughSteps = 32;
    constexpr double kThoroughTolerance = 0.0002;
    const bool thorough = Work() <= horizon_.spare_work;
    if (steps < (thorough ? kThoroughSteps : horizon_.least_steps)) return false;
    const double tolerance = thorough ? kThoroughTolerance : horizon_.tolerance;
    const double share = static_cast<double>(steps) / horizon_.most_steps;
    return std::ranges::all_of(jobs_, [&](const RunningJob& job) {
      return !job.asked || IsSteady(job.ends, tolerance, share);
    });
  }

  bool IsOver() {
    size_t steps = SIZE_MAX;
    for (const RunningJob& job : jobs_) steps = std::min(steps, job.ends.size() - 1);
    if (steps == 0) return false;
    if (steps >= static_cast<size_t>(horizon_.most_steps)) return true;
    if (std::exchange(steps_, steps) != steps && AreSteady(steps)) return true;
    settled_ = (steps < 2 || Work() <= horizon_.most_work) && !engine_.now().Times(4).never();
    return !settled_;
  }

  const Horizon horizon_;
  const bool ticks_;  // The network works between events too.
  const sim::Classes classes_;
  sim::Engine engine_;
  const std::unique_ptr<sim::Network> network_;
  sim::Transport transport_;
  std::deque<RunningJob> jobs_;
  std::vector<uint32_t> job_of_group_;
  size_t steps_ = 0;  // Of the slowest job.
  bool settled_ = true;
};

}  // namespace

absl::StatusOr<MeanSteps> RunSideBySide(std::span<const PlacedStep* const> steps,
                                        const sim::Traffic& traffic, const Horizon& horizon,
                                        const std::vector<bool>& asked) {
  return SideBySide(steps, traffic, horizon, asked).Run();
}

}  // namespace goodputsim::workloads
