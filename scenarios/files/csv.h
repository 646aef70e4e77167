// ToCsv for rows that are not all at hand at once. Show it every row, then ask for the lines.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::scenarios {

class CsvSheet {
 public:
  void AddColumnsOf(const Node& row);

  std::string Header() const;
  // Of a row whose columns were added.
  std::string Line(const Node& row) const;

 private:
  std::vector<std::string> header_;
  absl::flat_hash_map<std::string, size_t> columns_;
};

}  // namespace goodputsim::scenarios
