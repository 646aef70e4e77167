// Replays the events of a shared cluster against its model, with none of the simulator's code.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/fleet/fleet_model.h"
#include "sim/fleet/fleet_outcome.h"

namespace goodputsim::sim {

class LogChecker {
 public:
  LogChecker(const FleetModel& model, const FleetOutcome& outcome)
      : model_(model),
        rules_(model.rules),
        outcome_(outcome),
        nodes_(model.nodes),
        jobs_(model.jobs.size()),
        used_(rules_.groups.size()) {}

  // The first rule that is broken, or "".
  std::string FirstViolation() && {
    for (const FleetEvent& event : outcome_.events) {
      PassTimeUntil(event.time);
      job_ = event.job;
      event.job < 0 ? OnNodes(event) : OnJob(event);
      if (!violation_.empty()) return violation_;
    }
    PassTimeUntil(outcome_.makespan);
    for (job_ = 0; job_ < std::ssize(jobs_); ++job_) CheckEnd();
    job_ = -1;
    CheckAccounts();
    return violation_;
  }

 private:
  using Kind = FleetEvent::Kind;
  using Ending = JobOutcome::Ending;
  enum class State : uint8_t { kToCome, kQueued, kRunning, kEnded };

  struct Node {
    int held = 0;
    int closures = 0;
    bool vacant = false;
  };

  struct Job {
    State state = State::kToCome;
    Allocation allocation;
    RunDuration eligible;
    RunDuration first_start = RunDuration::Never();
    RunDuration last_start;
    RunDuration notice = RunDuration::Never();
    RunDuration preempted_at = RunDuration::Never();
    RunDuration paused;  // From each preemption to the next start.
    RunDuration end;
    Kind last = Kind::kSubmit;
    int preemptions = 0;
    int failures = 0;
    double held = 0;
    double running_s = 0;
  };

  void Require(bool holds, const char* rule) {
    if (holds || !violation_.empty()) return;
    violation_ = absl::StrCat(rule, ": job ", job_, " at ", now_.ticks(), " ns");
  }
  void RequireNear(double booked, double logged, const char* rule) {
    const double capacity = outcome_.makespan.seconds() * model_.nodes * per_node();
    if (std::abs(booked - logged) <= 1e-8 * capacity + 1e-4) return;
    Require(false, absl::StrCat(rule, " is ", booked, " and not ", logged).c_str());
  }

  int per_node() const { return model_.accelerators_per_node; }
  const FleetJob& Given(int job) const { return model_.jobs[job]; }
  const JobSort& SortOf(int job) const { return model_.sorts[Given(job).sort]; }
  int PartitionOfJob(int job) const { return rules_.groups[Given(job).group].partition; }
  int PartitionOfNode(int node) const {
    return rules_.partition_of_node.empty() ? 0 : rules_.partition_of_node[node];
  }
  int64_t FullNodes(int job) const { return (Given(job).accelerators - 1) / per_node() + 1; }
  int64_t Each(int job) const { return std::min<int64_t>(Given(job).accelerators, per_node()); }
  int FreeOn(int node) const {
    return nodes_[node].vacant || nodes_[node].closures > 0 ? 0 : per_node() - nodes_[node].held;
  }
  bool IsPlainHolder(int job) const {
    const JobSort& sort = SortOf(job);
    return !sort.training && !sort.service && sort.sizes.size() < 2 &&
           (!model_.failures || sort.holds_failures);
  }

  void OnNodes(const FleetEvent& event) {
    for (const int number : event.nodes.nodes) {
      Node& node = nodes_[number];
      node.closures += (event.kind == Kind::kClose) - (event.kind == Kind::kOpen);
      Require(node.closures >= 0, "only a closed node opens");
      if (event.kind != Kind::kVacant && event.kind != Kind::kRepaired) continue;
      Require(node.vacant == (event.kind == Kind::kRepaired), "a node breaks and returns in turn");
      Require(model_.failures->spares.has_value(), "unlimited spares leave no vacancy");
      node.vacant = !node.vacant;
    }
  }

  void OnJob(const FleetEvent& event) {
    Job& job = jobs_[job_];
    Require(job.state != State::kEnded, "nothing happens to a job that has ended");
    Require((job.state == State::kToCome) == (event.kind == Kind::kSubmit), "it is submitted once");
    switch (event.kind) {
      case Kind::kSubmit:
        // The run does not wait for last jobs that can never start.
        Require(now_ == Given(job_).submit ||
                    (now_ == outcome_.makespan && !outcome_.jobs[job_].started()),
                "it is submitted on time");
        job.state = State::kQueued;
        break;
      case Kind::kStart:
        Require(job.state == State::kQueued && now_ >= job.eligible, "only a waiting job starts");
        Require(rules_.period == RunDuration() || now_.ticks() % rules_.period.ticks() == 0,
                "it starts at a multiple of the period");
        job.first_start = std::min(job.first_start, now_);
        job.last_start = now_;
        if (!job.preempted_at.never()) job.paused += now_ - job.preempted_at;
        job.preempted_at = RunDuration::Never();
        Take(event.nodes);
        break;
      case Kind::kResize:
        Require(
            job.state == State::kRunning && (SortOf(job_).sizes.size() > 1 || SortOf(job_).service),
            "only an elastic job or a service changes its nodes");
        Take(event.nodes);
        break;
      case Kind::kNotice:
        CheckVictim(event.cause);
        job.notice = now_;
        break;
      case Kind::kFailure:
        Require(!SortOf(job_).holds_failures, "a recorded runtime does not fail again");
        Require(event.lost_s >= 0, "lost work is not negative");
        ++job.failures;
        break;
      case Kind::kPreempt:
        CheckPreemption(event);
        [[fallthrough]];
      case Kind::kRequeue:
        Require(job.state == State::kRunning, "only a running job queues again");
        Leave(State::kQueued);
        job.eligible = now_ + rules_.requeue_delay;
        break;
      default:
        CheckLastEvent(event.kind);
        Leave(State::kEnded);
        job.end = now_;
    }
    job.last = event.kind;
  }

  void Take(const Allocation& allocation) {
    const JobSort& sort = SortOf(job_);
    const auto size = std::ssize(allocation.nodes);
    const std::vector<int32_t> before = jobs_[job_].allocation.nodes;
    Leave(State::kQueued);
    Require(allocation.each == Each(job_) &&
                (size == FullNodes(job_) || std::ranges::count(sort.sizes, size) > 0),
            "no gang starts in part");
    Require(std::ranges::adjacent_find(allocation.nodes, std::greater_equal()) ==
                allocation.nodes.end(),
            "its nodes differ");
    for (const int node : allocation.nodes) {
      const bool stays = sort.service && std::ranges::count(before, node) > 0;
      Require(!nodes_[node].vacant || stays, "nothing starts on a broken node");
      Require(nodes_[node].closures == 0, "nothing starts on a closed node");
      Require((nodes_[node].held += allocation.each) <= per_node(), "no accelerator is held twice");
      Require(PartitionOfNode(node) == PartitionOfJob(job_), "it stays in its partition");
      Require(sort.hosts.empty() || std::ranges::count(sort.hosts, node) > 0, "it has its hosts");
    }
    if (rules_.placement.kind == PlacementRules::Kind::kBlock && sort.hosts.empty())
      CheckBlocks(allocation);
    used_[Given(job_).group] += allocation.accelerators();
    CheckQuotas();
    jobs_[job_].allocation = allocation;
    jobs_[job_].state = State::kRunning;
  }

  void Leave(State next) {
    Job& job = jobs_[job_];
    for (const int node : job.allocation.nodes) nodes_[node].held -= job.allocation.each;
    used_[Given(job_).group] -= job.allocation.accelerators();
    job.allocation = {};
    job.notice = RunDuration::Never();
    job.state = next;
  }

  // A job that has shrunk may stay in the block that its full size needed.
  void CheckBlocks(const Allocation& allocation) {
    const int64_t segment = SortOf(job_).segment;
    const int64_t piece = segment > 0 ? segment : FullNodes(job_);
    const auto level = std::ranges::find_if(rules_.placement.levels, [&](const NodeLevel& one) {
      return std::ranges::any_of(one.nodes, [&](auto& all) { return std::ssize(all) >= piece; });
    });
    if (level == rules_.placement.levels.end()) return;
    std::map<int, int64_t> in_block;
    for (const int node : allocation.nodes) ++in_block[level->group_of_node[node]];
    for (const auto& [block, count] : in_block)
      Require(segment > 0 ? count % segment == 0 : in_block.size() == 1, "it keeps to its blocks");
  }

  // What a group does not lend counts as used.
  void CheckQuotas() {
    int64_t left = 0;
    for (size_t group = 0; group < used_.size(); ++group) {
      const std::optional<Quota>& quota = rules_.groups[group].quota;
      if (!quota) continue;
      Require(used_[group] <= quota->nominal + quota->borrow, "no group borrows past its limit");
      left += quota->nominal - std::max(used_[group], quota->nominal - quota->lend);
    }
    Require(left >= 0, "no more is borrowed than is lent");
  }

  void CheckVictim(int by) {
    const PreemptionRules& rules = rules_.preemption;
    const std::optional<Quota>& quota = rules_.groups[Given(job_).group].quota;
    Require(jobs_[job_].state == State::kRunning && jobs_[by].state == State::kQueued,
            "a waiting job preempts a running one");
    Require(SortOf(job_).preemptible, "the victim is preemptible");
    Require(now_ >= jobs_[job_].last_start + rules.min_run, "the victim has had its minimum run");
    Require((rules.by_priority && Given(job_).priority < Given(by).priority) ||
                (rules.by_quota && quota && Given(job_).group != Given(by).group),
            "the victim has a lower priority, or borrows");
  }

  void CheckPreemption(const FleetEvent& event) {
    Job& job = jobs_[job_];
    ++job.preemptions;
    job.preempted_at = now_;
    Require(event.lost_s >= 0, "lost work is not negative");
    if (event.cause < 0) {
      const auto closed = [&](int node) { return nodes_[node].closures > 0; };
      Require(std::ranges::any_of(job.allocation.nodes, closed), "maintenance stops its own nodes");
      Require(!IsPlainHolder(job_) || Given(job_).limit < Given(job_).runtime,
              "a job that keeps to its time does not run into maintenance");
    } else if (rules_.preemption.grace == RunDuration()) {
      CheckVictim(event.cause);
    } else {
      Require(now_ == job.notice + rules_.preemption.grace, "the victim has its grace");
    }
  }

  void CheckLastEvent(Kind kind) {
    const Job& job = jobs_[job_];
    if (kind == Kind::kCancel) Require(job.last == Kind::kPreempt, "only a victim is cancelled");
    if (kind == Kind::kTimeout)
      Require(now_ == job.last_start + Given(job_).limit, "it times out at its limit");
    if (kind != Kind::kFinish || SortOf(job_).service) return;
    const std::optional<TrainingSort>& training = SortOf(job_).training;
    if (training && !training->run.window.never()) {
      return Require(now_ == job.first_start + job.paused + training->run.window,
                     "it ends with its window");
    }
    Require(job.state == State::kRunning, "only a running job finishes");
    if (IsPlainHolder(job_))
      Require(now_ == job.last_start + Given(job_).runtime, "a holder runs for its runtime");
  }

  void PassTimeUntil(RunDuration time) {
    Require(time >= now_, "time does not run backwards");
    if (time <= now_) return;
    const double seconds = (time - now_).seconds();
    std::map<int, RunDuration> first_eligible;  // By partition.
    std::vector<int> held_though_broken(model_.nodes);
    for (job_ = 0; job_ < std::ssize(jobs_); ++job_) {
      Job& job = jobs_[job_];
      if (job.state == State::kQueued) {
        RunDuration& first = first_eligible.try_emplace(PartitionOfJob(job_), time).first->second;
        first = std::clamp(job.eligible, now_, first);
      }
      if (job.state != State::kRunning) continue;
      Require(job.notice + rules_.preemption.grace >= time, "the victim leaves after its grace");
      int64_t held = 0;
      for (const int node : job.allocation.nodes) {
        Require(nodes_[node].closures == 0, "nothing runs on a closed node");
        if (nodes_[node].vacant && !SortOf(job_).holds_failures) continue;
        held += job.allocation.each;
        held_though_broken[node] += job.allocation.each;
      }
      const int64_t ranks = SortOf(job_).used_accelerators;
      job.held += seconds * std::min(held, ranks > 0 ? ranks : Given(job_).accelerators);
      job.running_s += seconds;
    }
    job_ = -1;
    for (int node = 0; node < model_.nodes; ++node) {
      if (nodes_[node].vacant) {
        logged_.broken += seconds * (per_node() - held_though_broken[node]);
      } else if (nodes_[node].closures > 0) {
        logged_.maintenance += seconds * per_node();
      }
      const auto first = first_eligible.find(PartitionOfNode(node));
      logged_.idle +=
          FreeOn(node) * ((first == first_eligible.end() ? time : first->second) - now_).seconds();
    }
    for (const auto& [partition, first] : first_eligible) CheckThatOneIsBlocked(partition, time);
    now_ = time;
  }

  // Whatever the policy, jobs wait only while at least one of them lacks room.
  void CheckThatOneIsBlocked(int partition, RunDuration until) {
    const auto has_quota = [](const GroupRules& group) { return group.quota.has_value(); };
    if (until <= now_ + rules_.period || !rules_.maintenance.empty() ||
        rules_.placement.kind == PlacementRules::Kind::kBlock ||
        std::ranges::any_of(rules_.groups, has_quota)) {
      return;
    }
    int waiting = 0;
    for (int job = 0; job < std::ssize(jobs_); ++job) {
      if (PartitionOfJob(job) != partition) continue;
      const JobSort& sort = SortOf(job);
      // Nothing starts while a job makes room.
      if (jobs_[job].state == State::kRunning &&
          (!jobs_[job].notice.never() || (sort.training && sort.sizes.size() > 1))) {
        return;
      }
      if (jobs_[job].state != State::kQueued || jobs_[job].eligible >= until) continue;
      int room = 0;
      for (int node = 0; node < model_.nodes; ++node) {
        room += PartitionOfNode(node) == partition && FreeOn(node) >= Each(job) &&
                (sort.hosts.empty() || std::ranges::count(sort.hosts, node) > 0);
      }
      if (room < FullNodes(job)) return;
      waiting += jobs_[job].eligible <= now_;
    }
    Require(waiting == 0, "not all jobs wait while there is room for each");
  }

  void CheckEnd() {
    const Job& job = jobs_[job_];
    const JobOutcome& outcome = outcome_.jobs[job_];
    const std::map<Kind, Ending> endings = {
        {Kind::kFinish, Ending::kFinished},
        {Kind::kCancel, Ending::kCancelled},
        {Kind::kTimeout, Ending::kTimedOut},
        {Kind::kGiveUp, job.first_start.never() ? Ending::kNeverStarts : Ending::kGivenUp}};
    Require(job.state == State::kEnded && endings.at(job.last) == outcome.ending, "every job ends");
    // Corruption counts as a failure, and has no event.
    const bool corrupts =
        model_.failures && std::ranges::count(model_.failures->model->kinds, Effect::kCorruption,
                                              &FaultKind::effect) > 0;
    Require(outcome.start == job.first_start && outcome.preemptions == job.preemptions &&
                (corrupts ? outcome.failures >= job.failures : outcome.failures == job.failures),
            "its figures are those of its events");
    if (job.first_start.never())
      return Require(outcome.obstacle != Obstacle::kNone, "one that never starts has a reason");
    Require(outcome.finish == job.end, "its finish is its last event");
    RequireNear(outcome.held, job.held, "its node-time");
    RequireNear(outcome.requeued.seconds(), (job.end - job.first_start).seconds() - job.running_s,
                "its time back in the queue");
    Require(outcome.useful_s <= job.running_s + 1e-6, "it works only while it has nodes");
    const JobSort& sort = SortOf(job_);
    if (outcome.ending != Ending::kFinished || sort.service) return;
    if (!sort.training || sort.training->length == TrainingSort::Length::kExactRuntime) {
      RequireNear(outcome.useful_s, Given(job_).runtime.seconds(), "its useful time");
      RequireNear(outcome.useful, Given(job_).runtime.seconds() * Given(job_).accelerators,
                  "its useful node-time");
    } else if (sort.training->length == TrainingSort::Length::kOwn &&
               sort.training->run.window.never()) {
      Require(outcome_.details.at(job_).steps == sort.training->run.steps, "it takes every step");
    }
  }

  void CheckAccounts() {
    const FleetTime& booked = outcome_.time;
    double all = 0;
    for (const auto& [key, part] : kFleetTimeKeys) {
      RequireNear(booked.*part, std::max(0.0, booked.*part), key);
      all += booked.*part;
    }
    double held = 0;
    for (const Job& job : jobs_) held += job.held;
    RequireNear(booked.held(), held, "the held time");
    RequireNear(booked.broken, logged_.broken, "the broken time");
    RequireNear(booked.maintenance, logged_.maintenance, "the closed time");
    RequireNear(booked.idle, logged_.idle, "the idle time");
    RequireNear(all, outcome_.makespan.seconds() * model_.nodes * per_node(), "the sum of parts");
  }

  const FleetModel& model_;
  const SchedulerRules& rules_;
  const FleetOutcome& outcome_;
  std::vector<Node> nodes_;
  std::vector<Job> jobs_;
  std::vector<int64_t> used_;  // By group.
  FleetTime logged_;
  RunDuration now_;
  int job_ = -1;  // The one in hand.
  std::string violation_;
};

}  // namespace goodputsim::sim
