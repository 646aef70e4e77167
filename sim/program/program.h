// Rank programs: the one form in which workloads reach the executor.
//
// A rank has one or more streams, each of which runs its operations in order, and one port for
// each group that it communicates in. A group carries its transfers one after another, as a
// communicator does. A transfer starts when every sending member has posted it, and ends for all
// members at once. Posting does not block, so overlap is a matter of where the wait stands:
//
//   blocking collective   Post(port, t), Wait(port)
//   overlapped            Post(port, t), Compute(d), Wait(port)
//   send                  Post(port, t)               on the sender's port of a two-rank group
//   receive               Post(port, t), Wait(port)   on a port with `receives_only` set
//
// Only one stream may use a port. Ranks with the same role share a program, and a program calls
// shared blocks of operations, so its size follows the schedule and not the number of events.
#pragma once

#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "sim/base/units.h"

namespace goodputsim::sim {

// What a rank's time is spent on. The main stream's times by activity sum to the step.
// Exported traces store these numbers, so a new activity goes at the end.
enum class Activity : uint8_t {
  kCompute,
  kRecompute,
  kOptimizer,
  kSerial,
  kInputStall,
  // Exposed communication: waiting for a transfer that is under way.
  kTensorComm,
  kContextComm,
  kExpertComm,
  kPipelineComm,
  kDataComm,
  kOtherComm,
  // Waiting for a sender to post, or for other ranks to end the step.
  kBubble,
  // Waiting for other members to reach a collective.
  kStraggler,
  // Waiting for the host: its link, or its optimizer step.
  kOffload,
  // Waiting for the synchronisation that ends a round of local steps.
  kSiteSync,
};

struct ActivityRow {
  // A rank waits, works without its accelerator, or computes, and then draws its full power.
  enum Effort : uint8_t { kWaits, kWorks, kComputes };

  const char* key;  // Its part of a step's breakdown.
  Effort effort = kWaits;
  bool in_passes = false;  // Of the forward and backward passes, of which the bubble is a share.
};

// In the order of Activity.
inline constexpr ActivityRow kActivities[] = {
    {"compute", ActivityRow::kComputes, true},
    {"recompute", ActivityRow::kComputes, true},
    {"optimizer", ActivityRow::kComputes},
    {"serial", ActivityRow::kWorks},
    {"input_stall"},
    {"tensor_comm", ActivityRow::kWaits, true},
    {"context_comm", ActivityRow::kWaits, true},
    {"expert_comm", ActivityRow::kWaits, true},
    {"pipeline_comm", ActivityRow::kWaits, true},
    {"data_comm"},
    {"other_comm"},
    {"bubble", ActivityRow::kWaits, true},
    {"straggler"},
    {"offload"},
    {"site_sync"},
};
inline constexpr int kActivityCount = std::size(kActivities);
constexpr const char* NameOf(Activity activity) { return kActivities[Index(activity)].key; }
constexpr bool IsWork(Activity activity) {
  return kActivities[Index(activity)].effort != ActivityRow::kWaits;
}

enum class Collective : uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kBroadcast,
  kReduce,
  kSendRecv,  // Every member sends to the next, as in nccl-tests and ring attention.
  kSend,      // The first member sends to the second.
};

// "all_reduce", as on the command line.
const char* NameOf(Collective collective);

struct Transfer {
  Collective collective = Collective::kAllReduce;
  // As in the size column of nccl-tests. A transfer of no bytes takes no time.
  Bytes size;
  // For kAllToAll: each member receives (or sends) in proportion to its rank's `load`.
  enum class Skew : uint8_t { kEven, kByReceiverLoad, kBySenderLoad } skew = Skew::kEven;
  // For kSend: it takes the share of a contended link that this many connections would.
  int32_t streams = 1;
  // The share of the library's usual rate that it reaches outside scale-up domains.
  double network_share = 1;
  // For kAllToAll, if above 0: `size` holds one copy of a token for each scale-up domain. The
  // member that gets a copy passes it on within its domain, whose members receive this many times
  // `size`.
  double fan_out = 0;

  friend auto operator<=>(const Transfer&, const Transfer&) = default;
};

struct Operation {
  enum class Kind : uint8_t { kCompute, kDelay, kPost, kWait, kSignal, kAcquire };

  // Work that the rank's `slowdown` stretches and, with `scales_with_load`, also its `load`.
  static Operation Compute(Duration time, Activity activity = Activity::kCompute,
                           bool scales_with_load = false) {
    return {Kind::kCompute, activity, scales_with_load, 0, 0, time};
  }
  // Time that is the same on every rank.
  static Operation Delay(Duration time, Activity activity) {
    return {Kind::kDelay, activity, false, 0, 0, time};
  }
  // Queues Workload::transfers[transfer] on the port's group.
  static Operation Post(int port, int transfer) {
    return {Kind::kPost, Activity::kOtherComm, false, port, transfer, {}};
  }
  // Blocks until all that this rank has posted on the port is done, but for the last `leave`.
  static Operation Wait(int port, int leave = 0) {
    return {Kind::kWait, Activity::kOtherComm, false, port, leave, {}};
  }
  // Counting semaphores order the streams of one rank. One stream signals each, and one acquires.
  static Operation Signal(int semaphore) {
    return {Kind::kSignal, Activity::kOtherComm, false, semaphore, 1, {}};
  }
  // Blocks until `count` more signals have come. The wait is counted as `activity`.
  static Operation Acquire(int semaphore, Activity activity, int count = 1) {
    return {Kind::kAcquire, activity, false, semaphore, count, {}};
  }

  Kind kind;
  Activity activity;
  bool scales_with_load;
  int32_t target;    // The port or semaphore.
  int32_t argument;  // The transfer, `leave` or `count`.
  Duration time;
};

struct Block {
  std::string name;  // For timelines: "forward", "backward", "optimizer".
  std::vector<Operation> operations;
};

// Runs Program::blocks[block], `repeat` times over.
struct Call {
  int32_t block = 0;
  int32_t repeat = 1;
  // Labels for timelines and error messages; negative where they do not apply.
  int32_t microbatch = -1;
  int32_t chunk = -1;
};

struct Port {
  std::string name;                          // "tensor", "activations in".
  Activity activity = Activity::kOtherComm;  // What waiting for its transfers counts as.
  bool receives_only = false;                // Transfers start without waiting for this member.
};

struct Program {
  std::string name;  // "stage 3".
  std::vector<Port> ports;
  int semaphores = 0;
  std::vector<Block> blocks;
  std::vector<std::vector<Call>> streams;  // The first is the main stream.
};

struct Rank {
  int32_t program = 0;
  int32_t count = 1;    // The ranks that it stands for, once those that are alike are folded.
  double slowdown = 1;  // Factor on compute times: jitter, a slow device, another accelerator.
  double load = 1;      // Share of expert tokens, relative to an even share.
};

// One rank's port in a group.
struct Member {
  RankId rank;
  int32_t port;
};

// Everything that runs in one step. Each port that a rank uses must be in exactly one group. A
// group of one member is allowed, and its transfers take no time.
struct Workload {
  void AddGroup(const std::vector<Member>& group) {
    members.insert(members.end(), group.begin(), group.end());
    EndGroup();
  }
  // The members since the last group form one.
  void EndGroup() { group_begin.push_back(static_cast<int64_t>(members.size())); }
  size_t group_count() const { return group_begin.size() - 1; }
  std::span<const Member> MembersOf(size_t group) const {
    return {members.data() + group_begin[group], members.data() + group_begin[group + 1]};
  }
  const Port& PortOf(Member member) const {
    return programs[ranks[Index(member.rank)].program].ports[member.port];
  }

  std::vector<Program> programs;
  std::vector<Transfer> transfers;
  std::vector<Rank> ranks;
  // Group g is members[group_begin[g]] up to members[group_begin[g + 1]], in communicator order.
  std::vector<Member> members;
  std::vector<int64_t> group_begin = {0};
};

}  // namespace goodputsim::sim
