#include "scenarios/studies/sweep/text_hash.h"

#include <algorithm>
#include <cstring>

#include "sim/base/hash.h"

namespace goodputsim::scenarios {

uint64_t HashOfText(absl::string_view text) {
  uint64_t hash = StableHash(text.size());
  for (size_t at = 0; at < text.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof(word), text.size() - at));
    hash = StableHash(hash, word);
  }
  return hash;
}

}  // namespace goodputsim::scenarios
