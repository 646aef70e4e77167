#include "sim/gangs/gangs.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>
#include <span>

namespace goodputsim::sim {
namespace {

constexpr uint32_t kUnset = UINT32_MAX;

// Disjoint sets of numbers. Once listed, they are numbered in order of their first members.
class Sets {
 public:
  explicit Sets(size_t size) : sets_(size), set_of_(size, kUnset) {}

  void Join(uint32_t one, uint32_t other) { sets_.union_set(one, other); }
  uint32_t SetOf(size_t member) const { return set_of_[member]; }

  // Returns each set's run of `members`.
  std::vector<Range> List(std::vector<uint32_t>& members) {
    std::vector<Range> runs;
    for (uint32_t i = 0; i < set_of_.size(); ++i) {
      uint32_t& set = set_of_[sets_.find_set(i)];
      if (set == kUnset) {
        set = NextIndex(runs);
        runs.emplace_back();
      }
      ++runs[set_of_[i] = set].end;
    }
    uint32_t begin = 0;
    for (Range& run : runs) run = {begin, std::exchange(begin, begin + run.end)};
    members.resize(set_of_.size());
    for (uint32_t i = 0; i < set_of_.size(); ++i) members[runs[set_of_[i]].end++] = i;
    return runs;
  }

 private:
  boost::disjoint_sets_with_storage<> sets_;
  std::vector<uint32_t> set_of_;
};

// Tensor groups of this size are gangs of their own.
constexpr size_t kLargeGang = 8;
constexpr double kCloseSpeeds = 1.25;

bool RunsOneProgram(const Workload& workload, std::span<const Member> group) {
  const auto program_of = [&](Member member) { return workload.ranks[Index(member.rank)].program; };
  return std::ranges::all_of(
      group, [&](Member member) { return program_of(member) == program_of(group.front()); });
}

class GangFinder {
 public:
  explicit GangFinder(const Workload& workload)
      : workload_(workload), gangs_(workload.ranks.size()), lane_of_(workload.ranks.size()) {}

  std::optional<Gangs> Find(Merging merging) && {
    ListGangs(merging);
    ListBundles();
    for (uint32_t bundle = 0; bundle < found_.bundles.size(); ++bundle) {
      if (!Connect(bundle)) return std::nullopt;
    }
    if (std::ranges::count(found_.strands, kUnset) > 0) return std::nullopt;
    return std::move(found_);
  }

 private:
  uint32_t PortIndex(Member member) const {
    return found_.gangs[gangs_.SetOf(Index(member.rank))].first_port + member.port;
  }

  // Returns the size of the largest such group.
  size_t Tie(Activity activity) {
    size_t largest = 0;
    for (size_t g = 0; g < workload_.group_count(); ++g) {
      const std::span<const Member> members = workload_.MembersOf(g);
      if (members.empty() || workload_.PortOf(members.front()).activity != activity ||
          !RunsOneProgram(workload_, members)) {
        continue;
      }
      largest = std::max(largest, members.size());
      for (const Member& member : members.subspan(1))
        gangs_.Join(Index(members.front().rank), Index(member.rank));
    }
    return largest;
  }

  void ListGangs(Merging merging) {
    bool by_data = false;  // Without a pipeline, the whole job can be one gang.
    if (Tie(Activity::kTensorComm) < kLargeGang && merging != Merging::kNone) {
      const size_t largest = std::max(Tie(Activity::kContextComm), Tie(Activity::kExpertComm));
      by_data = largest == 0 && workload_.programs.size() == 1;
      if (by_data) Tie(Activity::kDataComm);
    }
    uint32_t strands = 0;
    for (const Range lanes : gangs_.List(found_.ranks)) {
      const int32_t program = workload_.ranks[found_.ranks[lanes.begin]].program;
      const auto slowdown_of = [&](uint32_t rank) { return workload_.ranks[rank].slowdown; };
      const auto [fast, slow] = std::ranges::minmax(lanes.Of(found_.ranks), {}, slowdown_of);
      const bool close = slowdown_of(slow) < kCloseSpeeds * slowdown_of(fast);
      found_.gangs.push_back({program, lanes, NextIndex(found_.ports), close && !by_data});
      for (uint32_t lane = 0; lane < lanes.size(); ++lane)
        lane_of_[found_.ranks[lanes.begin + lane]] = lane;
      for (size_t port = 0; port < workload_.programs[program].ports.size(); ++port)
        found_.ports.push_back({kUnset, std::exchange(strands, strands + lanes.size())});
    }
    found_.strands.assign(strands, kUnset);
  }

  void ListBundles() {
    Sets bundles(workload_.group_count());
    std::vector<uint32_t> first_group(found_.ports.size(), kUnset);
    for (uint32_t g = 0; g < workload_.group_count(); ++g) {
      for (const Member& member : workload_.MembersOf(g)) {
        uint32_t& first = first_group[PortIndex(member)];
        if (first == kUnset) first = g;
        if (first != g) bundles.Join(first, g);
      }
    }
    for (const Range groups : bundles.List(found_.groups)) found_.bundles.push_back({groups, {}});
    last_group_.assign(found_.ports.size(), kUnset);
  }

  bool Connect(uint32_t index) {
    Gangs::Bundle& bundle = found_.bundles[index];
    bundle.ends = {NextIndex(found_.ends), NextIndex(found_.ends)};
    for (uint32_t strand = 0; strand < bundle.groups.size(); ++strand) {
      const uint32_t group = found_.groups[bundle.groups.begin + strand];
      uint32_t ends = 0;
      for (const Member& member : workload_.MembersOf(group)) {
        Gangs::Port& port = found_.ports[PortIndex(member)];
        if (std::exchange(last_group_[PortIndex(member)], group) != group) ++ends;
        if (std::exchange(port.bundle, index) == kUnset) {
          if (strand > 0) return false;
          if (bundle.ends.empty()) bundle.activity = workload_.PortOf(member).activity;
          found_.ends.push_back({gangs_.SetOf(Index(member.rank)), member.port});
          ++bundle.ends.end;
        }
        uint32_t& place = found_.strands[port.first_strand + lane_of_[Index(member.rank)]];
        if (std::exchange(place, strand) != kUnset) return false;
      }
      if (ends != bundle.ends.size()) return false;
    }
    return true;
  }

  const Workload& workload_;
  Sets gangs_;
  std::vector<uint32_t> lane_of_;     // By rank.
  std::vector<uint32_t> last_group_;  // By port: the last that reached it.
  Gangs found_;
};

}  // namespace

std::optional<Gangs> FindGangs(const Workload& workload, Merging merging) {
  const auto is_one_stream = [](const Program& program) {
    return program.streams.size() == 1 && program.semaphores == 0 &&
           program.ports.size() <= UINT16_MAX;
  };
  if (!std::ranges::all_of(workload.programs, is_one_stream)) return std::nullopt;
  return GangFinder(workload).Find(merging);
}

}  // namespace goodputsim::sim
