// Tells whether a flow has all its links to itself, from a few words of bits and without visiting
// the links. A flow over many links that does need not enter the solver.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/network/flow_system.h"
#include "sim/program/traffic.h"

namespace goodputsim::sim {

class LoneFlows {
 public:
  explicit LoneFlows(const FlowSystem& system);

  // Returns whether the new flow is alone. Calls met(route) for each that was alone until now.
  template <typename Met>
  bool Start(uint32_t route, Met met) {
    uint64_t others = 0;
    for (const Rivals& rivals : Range{first_[route], first_[route + 1]}.Of(rivals_)) {
      Word& word = words_[rivals.word];
      others |= word.running & rivals.routes;
      for (uint64_t lone = word.alone & rivals.routes; lone != 0; lone &= lone - 1) {
        word.alone &= ~BitOf(std::countr_zero(lone));
        met(rivals.word * kBits + std::countr_zero(lone));
      }
    }
    Word& word = words_[route / kBits];
    const bool alone = others == 0 && (word.crowded & BitOf(route)) == 0;
    word.running |= BitOf(route);
    word.alone |= alone ? BitOf(route) : 0;
    return alone;
  }

  // Returns whether it has been alone throughout.
  bool End(uint32_t route) {
    Word& word = words_[route / kBits];
    const bool alone = (word.alone & BitOf(route)) != 0;
    word.running &= ~BitOf(route);
    word.alone &= ~BitOf(route);
    return alone;
  }

 private:
  static constexpr uint32_t kBits = 64;
  static uint64_t BitOf(uint32_t route) { return uint64_t{1} << (route % kBits); }

  // A bit for each of 64 routes.
  struct Word {
    uint64_t running = 0;
    uint64_t alone = 0;
    uint64_t crowded = 0;  // Its links are fewer to check than its rivals, so it is never alone.
  };
  struct Rivals {
    uint64_t routes = 0;
    uint32_t word = 0;
  };

  std::vector<Word> words_;
  std::vector<Rivals> rivals_;
  std::vector<uint32_t> first_ = {0};  // By route.
};

}  // namespace goodputsim::sim
