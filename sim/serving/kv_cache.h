// The paged KV cache of one rank of attention.
//
// A block is free, held by requests, or kept: nobody holds it, but it still has its contents. Kept
// blocks count as available, and are overwritten when no free one is left, oldest first. A prompt
// that starts with pieces that are held or kept shares their full blocks.
//
// With 10 blocks, a request that held 2 shared blocks and 5 of its own leaves 7 kept. Taking 8 then
// overwrites its own 5, which come last in its text, and the shared 2 are still there.
#pragma once

#include <cstdint>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "sim/serving/request.h"

namespace goodputsim::sim {

struct KvLayout {
  // For the layers that keep every token.
  int64_t BlocksFor(int64_t tokens) const {
    return grows ? (tokens + block_tokens() - 1) >> block_shift : 0;
  }
  // For the others, which a request of so many tokens in all takes at once.
  int64_t FixedBlocksFor(int64_t tokens) const;
  int64_t AllBlocksFor(int64_t tokens) const { return BlocksFor(tokens) + FixedBlocksFor(tokens); }
  int64_t block_tokens() const { return int64_t{1} << block_shift; }
  int64_t capacity_tokens() const { return blocks * block_tokens(); }

  int block_shift = 4;
  int64_t blocks = 0;
  bool grows = true;  // False if no layer keeps every token.
  int32_t window = 0;
  double window_blocks_per_token = 0;
  double state_blocks = 0;
};

class KvCache {
 public:
  KvCache(const KvLayout& layout, bool shares_prefixes)
      : layout_(layout), shares_prefixes_(shares_prefixes && layout.grows) {}

  int64_t used() const { return used_; }
  int64_t available() const { return layout_.blocks - used_; }

  struct Match {
    int32_t tokens = 0;       // From the prompt's start, in full blocks.
    int64_t held_blocks = 0;  // Those of them that sharing takes nothing for.
  };
  Match Find(const Request& request) const;

  // Takes `blocks` and `fixed_blocks` less the match's held ones, which must be available.
  KvHolding Hold(const Request& request, const Match& match, int64_t blocks, int64_t fixed_blocks);
  // The step that is being planned computes the prompt up to `tokens`, so others can share those.
  void Share(const Request& request, int64_t tokens, KvHolding& holding);
  // For requests that grow. The caller adds them to their holdings.
  void Take(int64_t blocks) {
    used_ += blocks;
    if (kept_ > available()) Overwrite();
  }
  void Release(const Request& request, const KvHolding& holding);

 private:
  struct Piece {
    int32_t blocks = 0;
    int32_t holders = 0;
    uint64_t released = 0;  // Its entry in `oldest_first_`. Earlier entries are stale.
  };
  struct Kept {
    int64_t key;  // -1 for blocks that no other prompt can share.
    int64_t blocks;
    uint64_t released;
  };

  int32_t BlocksOfPiece(const Request& request, size_t piece) const;
  void Overwrite();

  KvLayout layout_;
  bool shares_prefixes_;
  int64_t used_ = 0;
  int64_t kept_ = 0;
  uint64_t releases_ = 0;
  absl::flat_hash_map<int64_t, Piece> pieces_;
  std::deque<Kept> oldest_first_;
};

// Of a request's piece, among those of all epochs.
inline int64_t KeyOfPiece(const Request& request, size_t piece) {
  return int64_t{request.epoch} << 32 | request.pieces[piece];
}

}  // namespace goodputsim::sim
