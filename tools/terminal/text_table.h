// Aligned columns that fit the terminal.
//
//   TextTable table({"size", "algorithm", "time"}, "rlr");
//   table.Add({"1.00 GB", "ring", "42.4 ms"});
//   call.out() << table.Render(call.style());
//
// Cells are plain text, and are made Printable. If the table is too wide, its widest columns wrap.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/terminal/style.h"

namespace goodputsim::tools {

class TextTable {
 public:
  // `alignment` has an 'l' or 'r' for each column; missing ones are 'l'. `header` may be empty.
  explicit TextTable(std::vector<std::string> header = {}, std::string alignment = "");

  void Add(std::vector<std::string> cells, Tone tone = Tone::kPlain);
  bool empty() const { return rows_.empty(); }

  std::string Render(const Style& style, size_t indent = 2) const;

  // For more rows than memory should hold: Measure them all, then Render for the header, and then
  // RenderRow for each.
  void Measure(const std::vector<std::string>& cells);
  std::string RenderRow(std::vector<std::string> cells, Tone tone, const Style& style,
                        size_t indent = 2) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Tone tone = Tone::kPlain;
  };

  std::vector<size_t> FittedWidths(size_t indent) const;
  std::string RenderRow(const Row& row, const std::vector<size_t>& widths, const Style& style,
                        size_t indent) const;

  Row header_;
  std::string alignment_;
  std::vector<Row> rows_;
  std::vector<size_t> widest_;  // By column.
};

}  // namespace goodputsim::tools
