// Notices a decimal or thousands comma in a YAML list, where [1,5, 2,5] is silently four numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

class ListCommas {
 public:
  // Takes the items of one list in turn. `begin` and `end` count characters in the file.
  void Add(absl::string_view item, size_t begin, size_t end);
  // Two items that may be one number: "1,024", or "1,5" where other commas have a space after them.
  std::optional<std::string> Doubt() const;

 private:
  std::string run_;  // The latest items that only a comma between digits divides.
  size_t run_items_ = 0;
  size_t end_ = 0;
  bool spaced_ = false;
  std::optional<std::string> doubt_;
};

}  // namespace goodputsim::scenarios
