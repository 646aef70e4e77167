// How long the messages of one phase take with the network to themselves, for any size.
//
// Each edge sends at a steady pace, that of its share of its busiest link. The phase then lasts as
// long as its longest chain of chunks that wait for one another. A chain crosses some hops, each in
// its latency and the time of one chunk, and spends the other chunks' time at its slowest hop. So
// latency that lies off the longest chain is hidden.
#pragma once

#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "sim/base/units.h"

namespace goodputsim::workloads {

// Edges whose chunks are passed on one by one.
struct Pipeline {
  double ChunksFor(double size) const;
  // Per message, chunks are joined as long as filling the pipeline costs under 1%.
  int MessagesFor(double size) const;

  int depth = 0;  // 0 if the edges send single messages.
};

// Times "per byte" are for all of an edge's messages, and for each byte of the collective's size.
class PhaseTiming {
 public:
  struct Hop {
    friend bool operator==(const Hop&, const Hop&) = default;

    double latency_s = 0;
    double seconds_per_byte = 0;
    double least_s = 0;
  };
  struct Chain {
    double latency_s = 0;
    double sum_per_byte = 0;  // Over its hops.
    double most_per_byte = 0;
  };
  // The chains that can be the longest at some size.
  using Chains = absl::InlinedVector<Chain, 2>;
  static void Keep(const Chain& chain, Chains& chains);

  void AddRing(std::span<const Hop> hops, int rounds, int chunks);
  // Rounds follow one another. Any phase but one of rings has at least one.
  void AddRound(Chains chains, int count = 1) { rounds_.push_back({std::move(chains), count}); }
  void SetPipeline(Pipeline pipeline) { pipeline_ = pipeline; }
  // The phase's bytes take at least so long to leave, on its busiest link or for another reason.
  void SetLinkTime(double seconds_per_byte) { link_per_byte_ = seconds_per_byte; }
  void LimitDrain(double seconds_per_byte, double least_s);

  double Seconds(double size) const;
  // As one flow, which waits for `exposed` and then drains.
  struct Time {
    Duration exposed;
    double least_drain_s;
  };
  Time At(double size) const;

 private:
  struct Ring {
    friend bool operator==(const Ring&, const Ring&) = default;

    std::vector<Hop> period;  // The hops repeat this run.
    int rounds;
    int chunks;
  };
  struct Round {
    Chains chains;
    int count;
  };

  static double RingTime(const Ring& ring, double size);
  double DrainSeconds(double size) const;

  std::vector<Ring> rings_;
  absl::InlinedVector<Round, 1> rounds_;
  Pipeline pipeline_;
  double link_per_byte_ = 0;
  double limit_per_byte_ = 0;
  double least_s_ = 0;
};

}  // namespace goodputsim::workloads
