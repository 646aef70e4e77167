#include "tools/report/chrome_trace.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "scenarios/files/serialize.h"
#include "sim/base/status.h"
#include "tools/report/passes.h"
#include "tools/report/ranks.h"

namespace goodputsim::tools {
namespace {

// Perfetto counts in nanoseconds. Rounding each instant to one keeps slices nested.
int64_t Nanoseconds(Duration time) { return std::llround(time.seconds() * 1e9); }

std::string Microseconds(int64_t ns) { return absl::StrFormat("%d.%03d", ns / 1000, ns % 1000); }

struct Track {
  size_t process;
  size_t thread;
};

// Events are filled into fixed text: a JSON library's writer takes a fifth longer on large traces.
class ChromeTraceWriter {
 public:
  ChromeTraceWriter(const sim::Workload& workload, const sim::Timeline& timeline)
      : workload_(workload), timeline_(timeline) {}

  void AddRank(RankId rank) {
    const sim::Program& program = ProgramOf(rank);
    NameProcess(Index(rank) + 1, absl::StrCat("rank ", Index(rank), ", ", program.name));
    for (size_t stream = 0; stream < program.streams.size(); ++stream) {
      const Track track = {Index(rank) + 1, stream + 1};
      NameThread(track, stream == 0 ? "main stream" : absl::StrCat("stream ", stream));
      AddStream(track, program, SpansOf(timeline_, rank, static_cast<int32_t>(stream)));
    }
    int32_t named_port = -1;
    for (const sim::TransferSpan& span : TransfersOf(timeline_, rank)) {
      if (std::exchange(named_port, span.port) != span.port) {
        NameThread(TrackOf(span), program.ports[span.port].name);
      }
      const sim::Transfer& transfer = workload_.transfers[span.transfer];
      Slice(TrackOf(span), "transfer", sim::NameOf(transfer.collective), span.start, span.end,
            absl::StrCat(R"("bytes":)", transfer.size.count(), R"(,"members":)",
                         workload_.MembersOf(span.group).size()));
      ends_[{span.group, span.sequence}].push_back(&span);
    }
  }

  // From a sender to its receiver, and from each traced member of a collective to the next.
  void AddArrows() {
    int64_t id = 0;
    for (const auto& [transfer, ends] : ends_) {
      for (size_t i = 1; i < ends.size(); ++i) {
        const sim::TransferSpan* from = ends[i - 1];
        const sim::TransferSpan* to = ends[i];
        if (workload_.PortOf({from->rank, from->port}).receives_only) std::swap(from, to);
        // Each end must lie inside its slice to be bound to it.
        const int64_t start = Nanoseconds(from->start);
        const int64_t arrival = std::max(Nanoseconds(to->start), Nanoseconds(to->end) - 1);
        const std::string flow = absl::StrCat(R"("cat":"transfer","name":"transfer","id":)", ++id);
        Event("s", TrackOf(*from), absl::StrCat(flow, R"(,"ts":)", Microseconds(start)));
        Event("f", TrackOf(*to), absl::StrCat(flow, R"(,"bp":"e","ts":)", Microseconds(arrival)));
      }
    }
  }

  void AddCounters(const topology::Cluster& cluster) {
    if (timeline_.links.empty()) return;
    const Track track = {workload_.ranks.size() + 1, 0};
    NameProcess(track.process, "links");
    std::map<LinkId, std::string> names;
    for (const sim::LinkSample& sample : timeline_.links) {
      std::string& name = names[sample.link];
      if (name.empty()) name = JsonString(cluster.LinkName(sample.link));
      Event("C", track,
            absl::StrFormat(R"("name":%s,"ts":%s,"args":{"percent":%.4g})", name,
                            Microseconds(Nanoseconds(sample.time)), 100 * sample.utilisation));
    }
  }

  std::string Finish() && { return std::move(json_) + "\n]}\n"; }

 private:
  const sim::Program& ProgramOf(RankId rank) const {
    return workload_.programs[workload_.ranks[Index(rank)].program];
  }
  Track TrackOf(const sim::TransferSpan& span) const {
    return {Index(span.rank) + 1, ProgramOf(span.rank).streams.size() + span.port + 1};
  }

  // Few names come many times.
  std::string JsonString(absl::string_view text) {
    std::string& json = json_strings_[text];
    if (json.empty()) {
      json =
          scenarios::ToJson(scenarios::Node::Of(scenarios::Node::Kind::kString, std::string(text)),
                            scenarios::JsonStyle::kOneLine);
      absl::StripTrailingAsciiWhitespace(&json);
    }
    return json;
  }

  void AddStream(Track track, const sim::Program& program, std::span<const sim::Span> spans) {
    const std::vector<std::span<const sim::Span>> passes = PassesOf(spans);
    auto pass = passes.begin();
    for (const sim::Span& span : spans) {
      if (pass != passes.end() && pass->data() == &span) {
        const sim::Call& call = span.call;
        Slice(track, "pass", program.blocks[call.block].name, span.start, pass->back().end,
              call.microbatch < 0
                  ? ""
                  : absl::StrCat(R"("microbatch":)", call.microbatch, R"(,"chunk":)", call.chunk));
        ++pass;
      }
      Slice(track, IsWork(span.activity) ? "work" : "wait", NameOf(span.activity), span.start,
            span.end, span.critical ? R"("critical":true)" : "");
    }
  }

  void Slice(Track track, absl::string_view category, absl::string_view name, Duration start,
             Duration end, absl::string_view arguments) {
    const int64_t start_ns = Nanoseconds(start);
    Event("X", track,
          absl::StrCat(R"("cat":")", category, R"(","name":)", JsonString(name), R"(,"ts":)",
                       Microseconds(start_ns), R"(,"dur":)",
                       Microseconds(Nanoseconds(end) - start_ns),
                       arguments.empty() ? "" : absl::StrCat(R"(,"args":{)", arguments, "}")));
  }

  void NameProcess(size_t process, absl::string_view name) {
    Metadata({process, 0}, "process_name", absl::StrCat(R"("name":)", JsonString(name)));
    Metadata({process, 0}, "process_sort_index", absl::StrCat(R"("sort_index":)", process));
  }
  void NameThread(Track track, absl::string_view name) {
    Metadata(track, "thread_name", absl::StrCat(R"("name":)", JsonString(name)));
  }
  void Metadata(Track track, absl::string_view name, absl::string_view arguments) {
    Event("M", track, absl::StrCat(R"("name":")", name, R"(","args":{)", arguments, "}"));
  }

  void Event(absl::string_view phase, Track track, absl::string_view fields) {
    absl::StrAppend(&json_, json_.back() == '[' ? "\n" : ",\n", R"({"ph":")", phase, R"(","pid":)",
                    track.process, R"(,"tid":)", track.thread, ",", fields, "}");
  }

  const sim::Workload& workload_;
  const sim::Timeline& timeline_;
  // The traced ends of each transfer, by group and sequence.
  std::map<std::pair<int32_t, int64_t>, std::vector<const sim::TransferSpan*>> ends_;
  absl::flat_hash_map<std::string, std::string> json_strings_;
  std::string json_ = R"({"displayTimeUnit":"ms","traceEvents":[)";
};

}  // namespace

absl::StatusOr<std::string> ChromeTrace(const scenarios::SimulatedStep& simulated,
                                        absl::string_view trace_ranks) {
  const sim::Workload& workload = simulated.prepared.workload();
  ASSIGN_OR_RETURN(const std::vector<RankId> ranks, TracedRanks(workload, trace_ranks));
  ChromeTraceWriter writer(workload, simulated.outcome.timeline);
  for (const RankId rank : ranks) writer.AddRank(rank);
  writer.AddArrows();
  writer.AddCounters(simulated.prepared.cluster());
  return std::move(writer).Finish();
}

}  // namespace goodputsim::tools
