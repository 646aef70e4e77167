// Runs rank programs against the transport.
//
// A stream does not wait for the clock: it keeps its own time and runs ahead until it needs a
// transfer or a signal whose time is not known yet. Computing therefore costs no event, and neither
// does a transfer whose links nobody else uses. Only the latest of several times ever matters, so
// the order in which streams run cannot change the outcome.
//
// The caller owns the engine. It calls RunStreams, Handle for each event, and at last Finish.
// Where executors share a transport, the caller gives the events to that, and calls EndTransfer.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/engine/engine.h"
#include "sim/executor/folding.h"
#include "sim/executor/recorder.h"
#include "sim/executor/transport.h"
#include "sim/program/outcome.h"
#include "sim/program/program.h"
#include "sim/program/traffic.h"
#include "sim/program/usage.h"

namespace goodputsim::sim {

class Executor {
 public:
  // All arguments must outlive the executor. `recorder` may be null. `progress` is told the number
  // of events so far, now and then. The transport numbers the groups from `first_group` on.
  Executor(const Workload& workload, const Usage& usage, const Classes& classes,
           Transport& transport, Recorder* recorder, std::function<void(double)> progress,
           uint32_t first_group = 0);

  // These run the streams as far as they can go. False on an error, which Finish then returns.
  bool RunStreams();
  bool Handle(Event event);
  bool EndTransfer(uint32_t group);  // By the transport's number.
  // Begins another step, once the last has ended. The outcome's totals then cover both.
  bool Restart(Duration start);
  absl::StatusOr<Outcome> Finish();

  // Whether no transfer is under way. The step has then stalled, or ends at end(), now or later.
  bool idle() const { return under_way_ == 0; }
  Duration end() const { return Last().time; }
  int64_t operations() const { return operations_; }

 private:
  static constexpr int32_t kNone = -1;
  static constexpr int64_t kEventsPerReport = 1 << 18;

  // An instant, and the critical path that led to it: its time in transfers, and its last leg.
  struct Stamp {
    // Ties go to the path with more communication, so that they do not depend on order.
    bool operator<(const Stamp& other) const {
      return time != other.time ? time < other.time : comm < other.comm;
    }
    Duration time;
    Duration comm;
    Recorder::LegId leg = Recorder::kNoLeg;
  };

  struct alignas(64) Stream {
    Stamp clock;
    const Operation* next = nullptr;
    const Operation* end = nullptr;
    const Call* call = nullptr;
    const Call* next_call = nullptr;
    const Call* last_call = nullptr;
    const Program* program = nullptr;
    double slowdown = 1;
    double load = 1;
    double weight = 0;  // In the breakdown: the ranks of its class, or 0 if not a main stream.
    int32_t repeats_left = 0;
    int32_t rank = 0;
    int32_t index = 0;  // Within the rank.
    uint32_t first_port = 0;
    uint32_t first_semaphore = 0;
    int32_t next_waiter = kNone;  // In the list of the group that it waits for.
    bool recorded = false;
  };

  struct alignas(16) PortState {
    int64_t posted = 0;
    int32_t group = kNone;
    Activity activity = Activity::kOtherComm;
    bool receives_only = false;
  };

  // One transfer of a group.
  struct Instance {
    Stamp ready;  // The latest post so far.
    Stamp finish;
    int32_t transfer = 0;
    int32_t posts = 0;
  };

  struct alignas(64) Group {
    Instance& at(int64_t sequence) { return ring[sequence & (ring.size() - 1)]; }
    const Instance& at(int64_t sequence) const { return ring[sequence & (ring.size() - 1)]; }

    std::vector<Instance> ring;  // Holds the transfers from `oldest` up to `opened`.
    int64_t oldest = 0;
    int64_t finished = 0;
    int64_t opened = 0;
    Stamp free;  // The end of the last transfer, or the start of the one under way.
    Duration busy;
    Duration uncontended;
    int32_t senders = 0;
    int32_t first_waiter = kNone;
    bool under_way = false;
  };

  struct Semaphore {
    std::deque<Stamp> signals;
    int32_t waiter = kNone;
  };

  Stamp Last() const;
  void RunStream(int32_t index);
  static bool EnterNextBlock(Stream& stream);
  void Spend(Stream& stream, Activity activity, Duration until);
  bool Post(Stream& stream, const Operation& operation);  // False on an error.
  // These two return false if the stream must sleep, and will then run the operation again.
  bool Wait(int32_t index, const Operation& operation);
  bool Acquire(int32_t index, const Operation& operation);
  void Signal(const Stream& stream, const Operation& operation);
  // The stream has waited for `stamp`, and so takes over its time and its critical path.
  void Inherit(Stream& stream, const Stamp& stamp, Duration since);

  void MakeRoom(uint32_t group);
  void StartReadyTransfers(uint32_t group);
  void FinishTransfer(uint32_t group, Duration time);

  // In stall_report.cc.
  absl::Status FindStall() const;
  absl::Status PortWithoutGroup(const Stream& stream) const;
  absl::Status Mismatch(const Stream& stream, const Operation& operation, int32_t expected) const;
  std::string Describe(const Stream& stream) const;
  std::string DescribeMissing(uint32_t group) const;
  std::string RankName(size_t rank) const;

  const PortState& StateOf(Member member) const {
    return ports_[first_port_[Index(member.rank)] + member.port];
  }

  const Workload& workload_;
  const Usage& usage_;
  const Classes& classes_;
  Recorder* const recorder_;
  Transport& transport_;
  const std::function<void(double)> progress_;
  const uint32_t first_group_;
  std::vector<Stream> streams_;
  std::vector<uint32_t> first_port_;
  std::vector<PortState> ports_;
  std::vector<Group> groups_;
  std::vector<Semaphore> semaphores_;
  std::vector<int32_t> runnable_;
  std::array<double, kActivityCount> activity_ticks_{};
  int64_t operations_ = 0;
  int64_t under_way_ = 0;
  int64_t next_report_ = kEventsPerReport;
  absl::Status error_;
};

}  // namespace goodputsim::sim
