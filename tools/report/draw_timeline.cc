#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/report/draw.h"
#include "tools/report/passes.h"
#include "tools/report/ranks.h"

namespace goodputsim::tools {
namespace {

constexpr int64_t kTicksPerStep = 10'000'000;

struct Bar {
  int64_t start;
  int64_t length;
  int32_t kind = 0;
  int32_t microbatch = -1;
  int32_t chunk = -1;
};
using Bars = std::vector<Bar>;  // By start.

// Within each stretch of `resolution` ticks, one bar for each kind, laid end to end.
Bars Merged(const Bars& bars, int64_t resolution) {
  Bars merged;
  for (auto from = bars.begin(); from != bars.end();) {
    const auto to = std::find_if(from, bars.end(), [&](const Bar& bar) {
      return bar.start - from->start >= resolution || bar.length >= resolution;
    });
    if (to - from < 2) {
      merged.push_back(*from++);
      continue;
    }
    std::map<int32_t, int64_t> lengths;
    for (auto bar = from; bar != to; ++bar) lengths[bar->kind] += bar->length;
    int64_t start = from->start;
    for (const auto& [kind, length] : lengths) {
      merged.push_back({start, length, kind});
      start += length;
    }
    from = to;
  }
  return merged;
}

// Merges all lanes alike until they fit, and returns the resolution that it took, or 0.
int64_t FitBars(std::vector<Bars>& lanes, size_t max_spans) {
  const std::vector<Bars> exact = lanes;
  const auto fits = [&] {
    size_t count = 0;
    for (const Bars& bars : lanes) count += bars.size();
    return count <= max_spans;
  };
  int64_t resolution = 0;
  while (!fits() && resolution < kTicksPerStep) {
    resolution = std::max<int64_t>(2 * resolution, 256);
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = Merged(exact[i], resolution);
  }
  return resolution;
}

void WriteBars(const Bars& bars, bool labelled, schema::TimelineDrawing::Spans& spans) {
  int64_t end = 0;
  for (const Bar& bar : bars) {
    spans.add_gap(bar.start - end);
    spans.add_length(bar.length);
    spans.add_kind(bar.kind);
    end = bar.start + bar.length;
    if (!labelled) continue;
    spans.add_microbatch(bar.microbatch);
    spans.add_chunk(bar.chunk);
  }
}

class TimelineWriter {
 public:
  TimelineWriter(const sim::Workload& workload, const sim::Outcome& outcome)
      : workload_(workload), timeline_(outcome.timeline) {
    drawing_.set_time_s(outcome.time.seconds());
    drawing_.set_tick_s(outcome.time.seconds() / kTicksPerStep);
  }

  void AddRank(RankId rank) {
    const sim::Program& program = workload_.programs[workload_.ranks[Index(rank)].program];
    for (int32_t stream = 0; stream < std::ssize(program.streams); ++stream) {
      const std::span<const sim::Span> spans = SpansOf(timeline_, rank, stream);
      Bars passes = Passes(program, spans);
      if (stream > 0 && passes.empty()) continue;
      schema::TimelineDrawing::Lane& lane = *drawing_.add_lanes();
      lane.set_name(program.name);
      lane.set_rank(static_cast<int64_t>(Index(rank)));
      lane.set_stream(stream);
      passes_.push_back(std::move(passes));
      waits_.push_back(stream == 0 ? Waits(spans) : Bars());
      transfers_.push_back(stream == 0 ? Transfers(program, rank) : Bars());
      critical_.push_back(Critical(spans));
    }
  }

  schema::TimelineDrawing Finish(size_t max_spans) && {
    int64_t resolution = 0;
    for (std::vector<Bars>* lanes : {&passes_, &waits_, &transfers_, &critical_}) {
      resolution = std::max(resolution, FitBars(*lanes, max_spans));
    }
    drawing_.set_merged_below_s(static_cast<double>(resolution) * drawing_.tick_s());
    for (int i = 0; i < drawing_.lanes_size(); ++i) {
      schema::TimelineDrawing::Lane& lane = *drawing_.mutable_lanes(i);
      WriteBars(passes_[i], /*labelled=*/true, *lane.mutable_passes());
      WriteBars(waits_[i], /*labelled=*/false, *lane.mutable_waits());
      WriteBars(transfers_[i], /*labelled=*/false, *lane.mutable_transfers());
      WriteBars(critical_[i], /*labelled=*/false, *lane.mutable_critical());
    }
    return std::move(drawing_);
  }

 private:
  Bar BarOf(Duration start, Duration end, absl::string_view kind) {
    const auto [entry, added] = kinds_.try_emplace(std::string(kind), drawing_.kinds_size());
    if (added) drawing_.add_kinds(entry->first);
    return {Tick(start), Tick(end) - Tick(start), entry->second};
  }
  int64_t Tick(Duration time) const { return std::llround(time.seconds() / drawing_.tick_s()); }

  Bars Passes(const sim::Program& program, std::span<const sim::Span> spans) {
    Bars bars;
    for (const std::span<const sim::Span> pass : PassesOf(spans)) {
      const sim::Call& call = pass.front().call;
      // A block that belongs to no microbatch is known by its work: imported ones have no end of
      // names.
      const std::string kind =
          call.microbatch >= 0 ? program.blocks[call.block].name : NameOf(pass.front().activity);
      Bar& bar = bars.emplace_back(BarOf(pass.front().start, pass.back().end, kind));
      bar.microbatch = call.microbatch;
      bar.chunk = call.chunk;
    }
    return bars;
  }

  Bars Waits(std::span<const sim::Span> spans) {
    Bars bars;
    for (const sim::Span& span : spans) {
      if (IsWork(span.activity) || span.activity == sim::Activity::kBubble) continue;
      bars.push_back(BarOf(span.start, span.end, NameOf(span.activity)));
    }
    return bars;
  }

  // Tensor-parallel transfers are so many, and so seldom hidden, that their waits stand for them.
  Bars Transfers(const sim::Program& program, RankId rank) {
    Bars bars;
    for (const sim::TransferSpan& transfer : TransfersOf(timeline_, rank)) {
      const sim::Port& port = program.ports[transfer.port];
      if (port.receives_only || port.activity == sim::Activity::kTensorComm) continue;
      if (transfer.end <= transfer.start) continue;
      bars.push_back(BarOf(transfer.start, transfer.end, NameOf(port.activity)));
    }
    std::ranges::stable_sort(bars, {}, &Bar::start);
    return bars;
  }

  Bars Critical(std::span<const sim::Span> spans) const {
    Bars bars;
    for (const sim::Span& span : spans) {
      if (!span.critical) continue;
      const int64_t start = Tick(span.start);
      if (bars.empty() || bars.back().start + bars.back().length < start)
        bars.push_back({start, 0});
      bars.back().length = Tick(span.end) - bars.back().start;
    }
    return bars;
  }

  const sim::Workload& workload_;
  const sim::Timeline& timeline_;
  schema::TimelineDrawing drawing_;
  std::map<std::string, int32_t> kinds_;
  std::vector<Bars> passes_, waits_, transfers_, critical_;  // By lane.
};

}  // namespace

schema::TimelineDrawing DrawTimeline(const scenarios::SimulatedStep& simulated, size_t max_spans) {
  const sim::Outcome& outcome = simulated.outcome;
  if (outcome.timeline.spans.empty()) return schema::TimelineDrawing();
  const sim::Workload& workload = simulated.prepared.workload();
  const std::vector<RankId> ranks = RepresentativeRanks(workload);
  const size_t drawn = std::min(ranks.size(), kMaxRanksDrawn);
  TimelineWriter writer(workload, outcome);
  for (size_t i = 0; i < drawn; ++i) writer.AddRank(ranks[i]);
  schema::TimelineDrawing drawing = std::move(writer).Finish(max_spans);
  drawing.set_lanes_left_out(static_cast<int64_t>(ranks.size() - drawn));
  return drawing;
}

}  // namespace goodputsim::tools
