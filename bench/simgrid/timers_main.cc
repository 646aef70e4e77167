// The bare engine beside SimGrid's timers, on the hold model: one event is pending for each of
// 16,384 ranks, and each that fires sets another, up to a millisecond later.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <optional>
#include <simgrid/kernel/Timer.hpp>

#include "bench/simgrid/engine.h"
#include "sim/base/random.h"
#include "sim/engine/engine.h"

namespace goodputsim::bench {
namespace {

constexpr int kPending = 16'384;
constexpr int64_t kEvents = 4'000'000;

Duration DrawDelay(RandomStream& stream) { return Duration::FromTicks(1 + (stream() >> 2)); }

void BM_Engine(benchmark::State& state) {
  RandomStream stream = MakeRandomStream(1, "delays", 0);
  while (state.KeepRunningBatch(kEvents)) {
    sim::Engine engine;
    int64_t set = 0;
    for (; set < kPending; ++set) engine.SetTimer(DrawDelay(stream), {});
    while (std::optional<sim::Event> event = engine.Next()) {
      if (set++ < kEvents) engine.SetTimer(engine.now() + DrawDelay(stream), *event);
    }
    benchmark::DoNotOptimize(engine.now());
  }
}
BENCHMARK(BM_Engine)->Iterations(kEvents);

struct Holder {
  void Set() {
    if (set++ >= kEvents) return;
    simgrid::kernel::timer::Timer::set(s4u::Engine::get_clock() + DrawDelay(stream).seconds(),
                                       [this] { Set(); });
  }
  RandomStream stream = MakeRandomStream(1, "delays", 0);
  int64_t set = 0;
};

void BM_SimGridTimers(benchmark::State& state) {
  const s4u::Engine& engine = StartSimGrid();
  s4u::NetZone* zone = s4u::create_full_zone("empty");
  zone->create_host("host", 1e9)->seal();
  zone->seal();
  while (state.KeepRunningBatch(kEvents)) {
    Holder holder;
    for (int rank = 0; rank < kPending; ++rank) holder.Set();
    engine.run();
    if (holder.set < kEvents) state.SkipWithError("SimGrid stopped before its last timer.");
  }
}
BENCHMARK(BM_SimGridTimers)->Iterations(kEvents);

}  // namespace
}  // namespace goodputsim::bench

BENCHMARK_MAIN();
