// Matches host names against a list such as "gpu-a[001-128,140],gpu-b*", without expanding it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

class HostPatterns {
 public:
  // The error has no place.
  static absl::StatusOr<HostPatterns> Parse(absl::string_view list);

  // In any letter case. A name with a domain also matches by its first label.
  bool Match(absl::string_view host) const;

 private:
  // One character, '*', '?', or with ranges a whole number.
  struct Token {
    char letter = 0;
    std::vector<std::pair<uint64_t, uint64_t>> ranges;
  };
  using Pattern = std::vector<Token>;

  static bool MatchOne(const Pattern& pattern, absl::string_view host);

  std::vector<Pattern> patterns_;
};

// Orders names with the numbers in them by value: gpu9 before gpu10.
bool NaturallyBefore(absl::string_view a, absl::string_view b);

}  // namespace goodputsim::scenarios
