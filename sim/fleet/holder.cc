// A job that only holds nodes for its runtime, which includes its start-up. It saves nothing, so
// whatever stops it makes it start over. An elastic one works in proportion to its nodes, and
// resizes at no cost. Faults that only slow a part pass it by, since nothing says what it computes.
#include <algorithm>
#include <utility>

#include "sim/fleet/tenant.h"

namespace goodputsim::sim {
namespace {

// It would hardly get through with more.
constexpr int kMostFailedAttempts = 1000;

class Holder final : public Tenant {
 public:
  using Tenant::Tenant;

  absl::Status Start(const Allocation& allocation, bool /*as_it_was*/) override {
    stretch_ = sort_.sizes.empty() ? 1 : 1.0 * sort_.sizes.front() / std::ssize(allocation.nodes);
    vacancies_ = 0;
    Run();
    return absl::OkStatus();
  }

  RunDuration NextEvent() const override {
    return state_ == State::kRunning ? std::min(until_, corrupt_at_) : until_;
  }

  Request TakeRequest() override {
    if (NextEvent() > now_) return Request::kNone;
    if (state_ == State::kRunning && corrupt_at_ < until_) Fail(RunDuration());
    if (state_ == State::kRunning) return Request::kFinished;
    if (failed_attempts_ >= kMostFailedAttempts) return Request::kGiveUp;
    if (state_ == State::kFailed && model_.rules.failed_jobs_keep_nodes) {
      Enter(State::kWaiting, RunDuration::Never());
      if (vacancies_ == 0) Run();
      return Request::kNone;
    }
    Enter(State::kQueued, RunDuration::Never());
    return Request::kNodes;
  }

  RunDuration TimeLeft() const override { return left_; }

  std::optional<double> Meet(const LocalFault& fault, bool due) override {
    const Effect effect = KindOf(fault.fault).effect;
    if (state_ != State::kRunning && state_ != State::kStopping) return std::nullopt;
    if (effect == Effect::kCorruption)
      corrupt_at_ = std::min(corrupt_at_, now_ + DelayOf(fault.fault));
    if (!StopsAtOnce(effect) && !due) return std::nullopt;
    return Fail(due ? RunDuration() : DelayOf(fault.fault));
  }

  void SetVacant(int /*position*/, bool vacant) override {
    vacancies_ += vacant ? 1 : -1;
    if (vacancies_ == 0 && state_ == State::kWaiting) Run();
  }

  double Evict() override {
    const double lost_s = LoseWork(time_.preempted);
    Enter(State::kQueued, RunDuration::Never());
    return lost_s;
  }

  void StopSoon() override {
    if (state_ != State::kRunning && state_ != State::kWaiting) return;
    Enter(State::kStopping, now_);
  }

  FleetTime Finish(JobOutcome& outcome, JobDetails& /*details*/) override {
    if (outcome.ending == JobOutcome::Ending::kGivenUp) LoseWork(time_.lost_work);
    outcome.useful_s = (job_.runtime - left_).seconds();
    return time_;
  }

 private:
  enum class State : uint8_t { kRunning, kStopping, kFailed, kWaiting, kQueued };

  void Enter(State state, RunDuration until) {
    state_ = state;
    until_ = until;
  }

  void Run() { Enter(State::kRunning, now_ + left_.Scaled(stretch_)); }

  void Advance(RunDuration until, bool /*its_turn*/) override {
    const double accelerator_s = used_ * (until - now_).seconds();
    (state_ == State::kRunning ? time_.useful : time_.recovery) += accelerator_s;
    if (state_ == State::kRunning) left_ = std::min(left_, (until_ - until).Scaled(1 / stretch_));
  }

  double LoseWork(double& part) {
    part += std::exchange(time_.useful, 0);
    corrupt_at_ = RunDuration::Never();
    return (job_.runtime - std::exchange(left_, job_.runtime)).seconds();
  }

  double Fail(RunDuration detection) {
    ++failed_attempts_;
    Enter(State::kFailed, now_ + detection);
    return LoseWork(time_.lost_work);
  }

  State state_ = State::kQueued;
  RunDuration until_;
  RunDuration left_ = job_.runtime;
  RunDuration corrupt_at_ = RunDuration::Never();  // When corruption will be found.
  double stretch_ = 1;
  int vacancies_ = 0;
  int failed_attempts_ = 0;
};

}  // namespace

std::unique_ptr<Tenant> MakeHolder(const FleetModel& model, int job, RunDuration now) {
  return std::make_unique<Holder>(model, job, now);
}

}  // namespace goodputsim::sim
