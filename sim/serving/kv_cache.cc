#include "sim/serving/kv_cache.h"

#include <algorithm>
#include <cmath>

#include "sim/base/status.h"
#include "sim/serving/request_trace.h"

namespace goodputsim::sim {

int64_t KvLayout::FixedBlocksFor(int64_t tokens) const {
  if (window_blocks_per_token == 0 && state_blocks == 0) return 0;
  const auto kept = static_cast<double>(std::min<int64_t>(tokens, window));
  return static_cast<int64_t>(std::ceil(kept * window_blocks_per_token + state_blocks));
}

int32_t KvCache::BlocksOfPiece(const Request& request, size_t piece) const {
  const int32_t rest = request.prefix_tokens - static_cast<int32_t>(piece) * kPieceTokens;
  return std::clamp(rest, 0, kPieceTokens) >> layout_.block_shift;
}

KvCache::Match KvCache::Find(const Request& request) const {
  Match match;
  if (!shares_prefixes_) return match;
  for (size_t i = 0; i < request.pieces.size(); ++i) {
    const auto found = pieces_.find(KeyOfPiece(request, i));
    if (found == pieces_.end() || found->second.blocks != BlocksOfPiece(request, i)) break;
    match.tokens += found->second.blocks << layout_.block_shift;
    if (found->second.holders > 0) match.held_blocks += found->second.blocks;
  }
  return match;
}

KvHolding KvCache::Hold(const Request& request, const Match& match, int64_t blocks,
                        int64_t fixed_blocks) {
  KvHolding holding = {.blocks = blocks, .fixed_blocks = fixed_blocks};
  if (match.tokens > 0) Share(request, match.tokens, holding);
  Take(blocks + fixed_blocks);
  return holding;
}

void KvCache::Share(const Request& request, int64_t tokens, KvHolding& holding) {
  if (!shares_prefixes_) return;
  for (size_t i = holding.pieces; i < request.pieces.size(); ++i) {
    const int32_t size = BlocksOfPiece(request, i);
    if (size == 0 || (holding.shared_blocks + size) << layout_.block_shift > tokens) return;
    const auto [entry, added] = pieces_.try_emplace(KeyOfPiece(request, i), Piece{size});
    Piece& piece = entry->second;
    if (piece.blocks != size) return;
    if (piece.holders++ > 0) {
      used_ -= size;
    } else if (!added) {
      kept_ -= size;
    }
    ++holding.pieces;
    holding.shared_blocks += size;
  }
}

void KvCache::Release(const Request& request, const KvHolding& holding) {
  const int64_t own = holding.blocks - holding.shared_blocks;
  used_ -= own + holding.fixed_blocks;
  if (!shares_prefixes_) return;
  // Nobody will ask for its own blocks, but they make older pieces the first to go.
  if (own > 0) oldest_first_.push_back({-1, own, 0});
  kept_ += own;
  for (int32_t i = holding.pieces - 1; i >= 0; --i) {
    const int64_t key = KeyOfPiece(request, i);
    Piece& piece = pieces_.find(key)->second;
    if (--piece.holders > 0) continue;
    piece.released = ++releases_;
    oldest_first_.push_back({key, piece.blocks, piece.released});
    used_ -= piece.blocks;
    kept_ += piece.blocks;
  }
}

void KvCache::Overwrite() {
  GOODPUT_CHECK(available() >= 0);
  while (kept_ > available()) {
    Kept& oldest = oldest_first_.front();
    if (oldest.key < 0) {
      const int64_t blocks = std::min(oldest.blocks, kept_ - available());
      kept_ -= blocks;
      oldest.blocks -= blocks;
      if (oldest.blocks > 0) return;
    } else if (const auto found = pieces_.find(oldest.key);
               found != pieces_.end() && found->second.holders == 0 &&
               found->second.released == oldest.released) {
      kept_ -= oldest.blocks;
      pieces_.erase(found);
    }
    oldest_first_.pop_front();
  }
}

}  // namespace goodputsim::sim
