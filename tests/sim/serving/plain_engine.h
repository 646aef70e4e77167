// One engine, as plainly as it can be written: it visits every request in every step, and names
// every block. Its prefix cache needs blocks as long as a piece, and its drafts are all right or
// all wrong.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <list>
#include <map>
#include <vector>

#include "tests/sim/serving/scripted_service.h"

namespace goodputsim::sim {

class PlainEngine {
 public:
  PlainEngine(const PoolModel& pool, const LinearCosts& costs, const RequestTrace& trace)
      : pool_(pool), rules_(pool.rules), costs_(costs), free_(pool.kv.blocks, kNoText) {
    for (const RecordedRequest& request : trace.requests) {
      const auto pieces = trace.pieces.begin() + request.first_piece;
      const int full = rules_.prefix_cache ? request.input_tokens / kPieceTokens : 0;
      all_.push_back({At(request.arrival_s), request.input_tokens, request.output_tokens,
                      std::vector<int>(pieces, pieces + full)});
      waiting_.push_back(&all_.back());
    }
  }

  TokenTimes Run() {
    RunDuration last_start;
    while (!waiting_.empty() || !running_.empty()) {
      if (!(rules_.overlap && Plan(last_start)) && !Plan(now_)) {
        now_ = std::max(now_, waiting_.front()->arrival);
        last_start = now_;
        continue;
      }
      last_start = now_;
      Step();
    }
    TokenTimes times;
    for (const Sequence& one : all_) {
      times.first.push_back(one.first.seconds());
      times.last.push_back(one.last.seconds());
    }
    return times;
  }
  const PoolTotals& totals() const { return totals_; }

 private:
  static constexpr int kNoText = -1;

  struct Sequence {
    int length() const { return input + generated; }

    RunDuration arrival;
    int input;
    int output;
    std::vector<int> texts;        // Of the prompt's full blocks.
    std::vector<int> blocks = {};  // What each of its blocks has in it.
    int generated = 0;
    int computed = 0;
    int scheduled = 0;
    bool decoding = false;
    bool started = false;
    RunDuration first = RunDuration::Never();
    RunDuration last = {};
  };

  int64_t Missing(const Sequence& one, int64_t tokens) const {
    const int64_t size = pool_.kv.block_tokens();
    return std::max<int64_t>(0, (tokens + size - 1) / size - std::ssize(one.blocks));
  }
  void Allocate(Sequence& one, int64_t tokens) {
    for (int64_t count = Missing(one, tokens); count > 0; --count) {
      holders_.erase(free_.front());
      free_.pop_front();
      one.blocks.push_back(kNoText);
    }
  }
  void Free(Sequence& one) {
    for (; !one.blocks.empty(); one.blocks.pop_back()) {
      const int text = one.blocks.back();
      if (text == kNoText || --holders_[text] == 0) free_.push_back(text);
    }
    std::erase(running_, &one);
  }

  // False if it preempts.
  bool PlanDecodes() {
    const int64_t before = totals_.preemptions;
    const auto wanted = [&] {
      int64_t blocks = 0;
      for (const Sequence* one : running_)
        blocks += one->decoding ? Missing(*one, one->length() + rules_.draft_tokens) : 0;
      return blocks;
    };
    while (wanted() > std::ssize(free_)) {
      waiting_.push_front(running_.back());
      Free(*running_.back());
      ++totals_.preemptions;
      decay_steps_ = 0;
    }
    for (Sequence* one : running_) {
      if (!one->decoding) continue;
      Allocate(*one, one->length() + rules_.draft_tokens);
      budget_ -= one->scheduled = 1 + rules_.draft_tokens;
    }
    return totals_.preemptions == before;
  }

  void PlanChunk(Sequence& one) {
    budget_ -= one.scheduled = std::min(budget_, one.length() - one.computed);
    for (size_t i = 0; i < one.texts.size(); ++i) {
      const bool full = static_cast<int>(i + 1) * kPieceTokens <= one.computed + one.scheduled;
      if (full && one.blocks[i] == kNoText) holders_[one.blocks[i] = one.texts[i]] = 1;
    }
  }

  bool HoldsBack(RunDuration cutoff) {
    double tokens = 0;
    for (const Sequence* one : waiting_) tokens += one->arrival <= cutoff ? one->length() : 0;
    const bool holds = tokens > 0 && tokens < 0.9 * rules_.max_batch_tokens && !running_.empty() &&
                       std::ranges::all_of(running_, &Sequence::decoding) &&
                       held_steps_ < rules_.prefill_wait_steps;
    held_steps_ += holds ? 1 : 0;
    return holds;
  }

  int64_t ReserveFor(const Sequence& next) const {
    if (rules_.admission != Admission::kEstimate || running_.empty()) return 0;
    double decoding = 0;
    double others = next.output - next.generated;
    for (const Sequence* one : running_)
      (one->decoding ? decoding : others) += one->output - one->generated;
    const double share = std::max(0.098, 0.7 - (0.7 - 0.098) / 600 * decay_steps_);
    return Missing(next, static_cast<int64_t>(others + share * decoding));
  }

  bool Admit(Sequence& one) {
    const int seats =
        std::min(rules_.max_batch, rules_.max_batch_tokens / (1 + rules_.draft_tokens));
    const auto miss = std::ranges::find_if(one.texts, [&](int t) { return !holders_.contains(t); });
    const std::vector<int> hits(one.texts.begin(), miss);
    const int done =
        kPieceTokens * std::min(static_cast<int>(hits.size()), (one.length() - 1) / kPieceTokens);
    const bool splits = rules_.chunked_prefill || one.generated > 0;
    const int tokens = rules_.admission == Admission::kWhole
                           ? one.input + one.output - 1 + rules_.draft_tokens
                           : one.length();
    const int64_t held = std::ranges::count_if(hits, [&](int text) { return holders_[text] > 0; });
    if (std::ssize(running_) == seats || budget_ < (splits ? 1 : one.length() - done) ||
        Missing(one, tokens) - held + ReserveFor(one) > std::ssize(free_)) {
      return false;
    }
    for (const int text : one.blocks = hits) {
      if (holders_[text]++ == 0) free_.remove(text);
    }
    Allocate(one, tokens);
    if (running_.empty()) decay_steps_ = 0;
    running_.push_back(&one);
    if (std::exchange(one.started, true)) {
      totals_.recomputed_tokens += one.length() - done;
    } else {
      totals_.hit_tokens += done;
    }
    one.computed = done;
    one.decoding = false;
    held_steps_ = 0;
    PlanChunk(one);
    return true;
  }

  // False if the step is empty.
  bool Plan(RunDuration cutoff) {
    budget_ = rules_.max_batch_tokens;
    const bool admits = !rules_.mixed_steps || PlanDecodes();
    for (Sequence* one : running_) {
      if (!one->decoding) PlanChunk(*one);
    }
    if (admits && !HoldsBack(cutoff)) {
      while (!waiting_.empty() && waiting_.front()->arrival <= cutoff && Admit(*waiting_.front()))
        waiting_.pop_front();
    }
    if (!rules_.mixed_steps && budget_ == rules_.max_batch_tokens) PlanDecodes();
    return budget_ < rules_.max_batch_tokens;
  }

  double SecondsOf(const Sequence& one) const {
    if (!one.decoding) return costs_.prompt_token_s * one.scheduled;
    return costs_.decode_s + costs_.key_s * one.length() +
           costs_.window_key_s * std::min(one.length(), pool_.attention_window);
  }

  void Step() {
    std::vector<Sequence*> batch = running_;
    std::erase_if(batch, [](const Sequence* one) { return one->scheduled == 0; });
    double seconds = costs_.step_s;
    for (const Sequence* one : batch) seconds += SecondsOf(*one);
    now_ += At(std::max(seconds, costs_.least_s) + costs_.exposed_host_s);
    ++totals_.steps;
    totals_.peak_kv_blocks = std::max(totals_.peak_kv_blocks, pool_.kv.blocks - std::ssize(free_));
    decay_steps_ += std::ranges::any_of(batch, &Sequence::decoding) ? 1 : 0;
    for (Sequence* one : batch) {
      const int tokens = std::exchange(one->scheduled, 0);
      if (!one->decoding) one->computed += tokens;
      if (!one->decoding && one->computed < one->length()) continue;
      one->generated += one->decoding && rules_.acceptance == 1 ? tokens : 1;
      one->decoding = true;
      one->first = std::min(one->first, now_);
      one->last = now_;
      if (one->generated >= one->output) Free(*one);
    }
  }

  const PoolModel& pool_;
  const EngineRules& rules_;
  LinearCosts costs_;
  std::deque<Sequence> all_;
  std::deque<Sequence*> waiting_;   // With those that are yet to arrive.
  std::vector<Sequence*> running_;  // Oldest first.
  std::list<int> free_;             // The least recently used first.
  std::map<int, int> holders_;      // Of each text that some block has.
  RunDuration now_;
  int budget_ = 0;
  int held_steps_ = 0;
  int decay_steps_ = 0;
  PoolTotals totals_;
};

}  // namespace goodputsim::sim
