// The executor's error messages: who waits for what.
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/executor/executor.h"

namespace goodputsim::sim {
namespace {

constexpr size_t kMostNamed = 8;

std::string DescribeTransfer(const Transfer& transfer) {
  return absl::StrCat(NameOf(transfer.collective), " of ", FormatCount(transfer.size.count()),
                      " B");
}

std::string JoinSome(std::vector<std::string> items, absl::string_view separator) {
  const size_t count = items.size();
  if (count > kMostNamed) {
    items.resize(kMostNamed);
    items.push_back(
        absl::StrCat("and ", FormatCount(static_cast<int64_t>(count - kMostNamed)), " more"));
  }
  return absl::StrJoin(items, separator);
}

}  // namespace

std::string Executor::RankName(size_t rank) const {
  const int64_t others = workload_.ranks[rank].count - 1;
  return absl::StrCat("rank ", classes_.FirstRank(rank),
                      others > 0 ? absl::StrCat(" and ", FormatCount(others), " like it") : "");
}

std::string Executor::Describe(const Stream& stream) const {
  std::vector<std::string> place = {stream.program->name,
                                    stream.program->blocks[stream.call->block].name};
  if (stream.call->microbatch >= 0)
    place.push_back(absl::StrCat("microbatch ", stream.call->microbatch));
  std::erase(place, "");
  return absl::StrCat(RankName(stream.rank),
                      place.empty() ? "" : absl::StrCat(" (", absl::StrJoin(place, ", "), ")"));
}

std::string Executor::DescribeMissing(uint32_t index) const {
  const Group& group = groups_[index];
  std::vector<std::string> missing;
  for (const Member& member : workload_.MembersOf(index)) {
    const PortState& port = StateOf(member);
    if (!port.receives_only && port.posted <= group.finished)
      missing.push_back(RankName(Index(member.rank)));
  }
  return absl::StrCat(
      "transfer ", group.finished + 1,
      group.finished < group.opened
          ? absl::StrCat(
                " (", DescribeTransfer(workload_.transfers[group.at(group.finished).transfer]), ")")
          : "",
      " is not posted by ", missing.empty() ? "any sender" : JoinSome(missing, ", "));
}

absl::Status Executor::PortWithoutGroup(const Stream& stream) const {
  return absl::InternalError(absl::StrCat(Describe(stream), " uses a port that is in no group."));
}

absl::Status Executor::Mismatch(const Stream& stream, const Operation& operation,
                                int32_t expected) const {
  return BadInput("job", Describe(stream), " posts ",
                  DescribeTransfer(workload_.transfers[operation.argument]), " as transfer ",
                  ports_[stream.first_port + operation.target].posted, " on \"",
                  stream.program->ports[operation.target].name, "\", where another member posts ",
                  DescribeTransfer(workload_.transfers[expected]),
                  ". The members of a group must post the same transfers in the same order.");
}

absl::Status Executor::FindStall() const {
  std::vector<std::string> waits;
  for (const Stream& stream : streams_) {
    if (stream.next == stream.end) continue;
    const int32_t target = stream.next->target;
    if (stream.next->kind == Operation::Kind::kAcquire) {
      waits.push_back(absl::StrCat(Describe(stream), " waits for another of its streams"));
    } else {
      waits.push_back(
          absl::StrCat(Describe(stream), " waits on \"", stream.program->ports[target].name,
                       "\": ", DescribeMissing(ports_[stream.first_port + target].group)));
    }
  }
  if (waits.empty()) {
    for (uint32_t g = 0; g < groups_.size(); ++g) {
      if (groups_[g].finished == groups_[g].opened) continue;
      waits.push_back(absl::StrCat("on \"", workload_.PortOf(workload_.MembersOf(g).front()).name,
                                   "\", ", DescribeMissing(g)));
    }
  }
  if (waits.empty()) return absl::OkStatus();
  return BadInput(
      "job", "the step cannot finish. Every member of a group must post each of its transfers:\n  ",
      JoinSome(waits, "\n  "));
}

}  // namespace goodputsim::sim
