// A service, from its first start until its runtime has passed on the clock. A fault stops only the
// replicas on its nodes. Each comes back once it has its nodes, or others, and has read its
// weights. The time of a replica that is up counts as useful, whatever its load.
#include <algorithm>
#include <utility>

#include "sim/fleet/tenant.h"

namespace goodputsim::sim {
namespace {

class ServiceTenant final : public Tenant {
 public:
  ServiceTenant(const FleetModel& model, int job, RunDuration now)
      : Tenant(model, job, now), service_(*sort_.service), last_(service_.positions.size(), -1) {}

  absl::Status Start(const Allocation& allocation, bool /*as_it_was*/) override {
    vacant_.assign(allocation.nodes.size(), false);
    placed_ = true;
    PlanReturns();
    return absl::OkStatus();
  }

  RunDuration NextEvent() const override { return began_ + job_.runtime; }
  Request TakeRequest() override {
    return now_ >= NextEvent() ? Request::kFinished : Request::kNone;
  }
  RunDuration TimeLeft() const override { return NextEvent() - now_; }

  std::optional<double> Meet(const LocalFault& fault, bool due) override {
    const Effect effect = KindOf(fault.fault).effect;
    const bool corrupts = effect == Effect::kCorruption;
    if (!StopsAtOnce(effect) && !corrupts && !due) return std::nullopt;
    const RunDuration noticed = now_ + (due ? RunDuration() : DelayOf(fault.fault));
    bool stopped = false;
    for (int replica = 0; replica < std::ssize(last_); ++replica) {
      const bool struck =
          fault.positions.empty() ||
          std::ranges::find_first_of(service_.positions[replica], fault.positions) !=
              service_.positions[replica].end();
      if (struck) stopped = Stop(replica, corrupts ? noticed : now_, noticed) || stopped;
    }
    PlanReturns();
    return stopped ? std::optional(0.0) : std::nullopt;
  }

  void SetVacant(int position, bool vacant) override {
    vacant_[position] = vacant;
    for (int replica = 0; vacant && replica < std::ssize(last_); ++replica) {
      if (std::ranges::count(service_.positions[replica], position) == 0) continue;
      // Its fault is noticed no sooner for the lack of a spare.
      Stop(replica, now_, IsDown(replica) ? RunDuration::Never() : now_);
    }
    PlanReturns();
  }

  void Renumber(int from, int to) override {
    vacant_.erase(vacant_.begin() + from);
    vacant_.insert(vacant_.begin() + to, true);
    for (std::vector<int32_t>& positions : service_.positions) {
      for (int32_t& at : positions) {
        const int32_t without = at - (at > from ? 1 : 0);
        at = at == from ? to : without + (without >= to ? 1 : 0);
      }
    }
  }

  double Evict() override {
    placed_ = false;
    for (int replica = 0; replica < std::ssize(last_); ++replica) Stop(replica, now_, now_);
    return 0;
  }

  void StopSoon() override {}

  FleetTime Finish(JobOutcome& outcome, JobDetails& details) override {
    outcome.useful_s = up_s_;
    details.outages = std::move(outages_);
    return time_;
  }

 private:
  bool IsDown(int replica) const {
    return last_[replica] >= 0 && outages_[last_[replica]].back > now_ - began_;
  }

  // Returns whether it was up. One that was not starts anew.
  bool Stop(int replica, RunDuration stop, RunDuration noticed) {
    if (IsDown(replica)) {
      ReplicaOutage& outage = outages_[last_[replica]];
      outage.stop = std::min(outage.stop, stop - began_);
      outage.noticed = std::min(outage.noticed, noticed - began_);
      outage.back = RunDuration::Never();
      return false;
    }
    last_[replica] = static_cast<int32_t>(outages_.size());
    outages_.push_back({replica, stop - began_, noticed - began_});
    return true;
  }

  void PlanReturns() {
    for (int replica = 0; placed_ && replica < std::ssize(last_); ++replica) {
      if (last_[replica] < 0 || !outages_[last_[replica]].back.never()) continue;
      if (std::ranges::any_of(service_.positions[replica], [&](int at) { return vacant_[at]; }))
        continue;
      ReplicaOutage& outage = outages_[last_[replica]];
      outage.back = std::max(outage.noticed, now_ - began_) + service_.recovery[replica];
    }
  }

  void Advance(RunDuration until, bool /*its_turn*/) override {
    double all = 0;
    double up = 0;
    for (int replica = 0; replica < std::ssize(last_); ++replica) {
      RunDuration down;
      if (last_[replica] >= 0) {
        const ReplicaOutage& outage = outages_[last_[replica]];
        down = std::max(
            down, std::min(outage.back, until - began_) - std::max(outage.stop, now_ - began_));
      }
      all += service_.accelerators[replica];
      up += service_.accelerators[replica] * (until - now_ - down).seconds();
    }
    const double held = used_ * (until - now_).seconds();
    up_s_ += up / all;
    time_.useful += std::min(up, held);
    time_.recovery += held - std::min(up, held);
  }

  ServiceSort service_;
  RunDuration began_ = now_;
  std::vector<bool> vacant_;
  std::vector<ReplicaOutage> outages_;
  std::vector<int32_t> last_;  // By replica: its latest outage, or -1.
  bool placed_ = false;
  double up_s_ = 0;
};

}  // namespace

std::unique_ptr<Tenant> MakeServiceTenant(const FleetModel& model, int job, RunDuration now) {
  return std::make_unique<ServiceTenant>(model, job, now);
}

}  // namespace goodputsim::sim
