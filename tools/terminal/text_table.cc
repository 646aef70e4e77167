#include "tools/terminal/text_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_split.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::tools {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kNarrowestWrap = 8;

std::vector<std::string> CellLines(const std::string& cell, size_t width) {
  if (DisplayWidth(cell) <= width) return {cell};
  std::vector<std::string> lines;
  const std::string wrapped = Wrap(cell, 0, width);
  for (absl::string_view line : absl::StrSplit(wrapped, '\n', absl::SkipEmpty())) {
    lines.emplace_back();
    while (!line.empty()) {
      const absl::string_view character = line.substr(0, scenarios::CharacterLength(line));
      if (DisplayWidth(lines.back()) + DisplayWidth(character) > width) lines.emplace_back();
      lines.back().append(character.data(), character.size());
      line.remove_prefix(character.size());
    }
  }
  return lines;
}

}  // namespace

TextTable::TextTable(std::vector<std::string> header, std::string alignment)
    : header_{std::move(header), Tone::kDim}, alignment_(std::move(alignment)) {
  Measure(header_.cells);
  for (std::string& cell : header_.cells) cell = Printable(cell);
}

void TextTable::Add(std::vector<std::string> cells, Tone tone) {
  Measure(cells);
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back({std::move(cells), tone});
}

void TextTable::Measure(const std::vector<std::string>& cells) {
  widest_.resize(std::max(widest_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    widest_[i] =
        std::max(widest_[i], std::min(DisplayWidth(Printable(cells[i])), kTerminalColumns));
  }
}

std::vector<size_t> TextTable::FittedWidths(size_t indent) const {
  std::vector<size_t> widths = widest_;
  if (widths.empty()) return widths;
  size_t total = std::accumulate(widths.begin(), widths.end(), indent);
  for (total += kColumnGap * (widths.size() - 1); total > kTerminalColumns; --total) {
    size_t& widest = *std::ranges::max_element(widths);
    if (widest <= kNarrowestWrap) break;
    --widest;
  }
  return widths;
}

std::string TextTable::Render(const Style& style, size_t indent) const {
  const std::vector<size_t> widths = FittedWidths(indent);
  if (widths.empty()) return "";
  std::string text = header_.cells.empty() ? "" : RenderRow(header_, widths, style, indent);
  for (const Row& row : rows_) text += RenderRow(row, widths, style, indent);
  return text;
}

std::string TextTable::RenderRow(std::vector<std::string> cells, Tone tone, const Style& style,
                                 size_t indent) const {
  for (std::string& cell : cells) cell = Printable(cell);
  return RenderRow({std::move(cells), tone}, FittedWidths(indent), style, indent);
}

std::string TextTable::RenderRow(const Row& row, const std::vector<size_t>& widths,
                                 const Style& style, size_t indent) const {
  std::vector<std::vector<std::string>> cells;
  size_t height = 1;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    height = std::max(height, cells.emplace_back(CellLines(row.cells[i], widths[i])).size());
  }
  std::string text;
  for (size_t level = 0; level < height; ++level) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string part = level < cells[i].size() ? cells[i][level] : "";
      const size_t spare = widths[i] - DisplayWidth(part);
      const size_t before = i < alignment_.size() && alignment_[i] == 'r' ? spare : 0;
      line.append(before, ' ').append(part).append(spare - before + kColumnGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(style.Paint(row.tone, line)).append("\n");
  }
  return text;
}

}  // namespace goodputsim::tools
