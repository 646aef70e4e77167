#include "scenarios/files/csv.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/csv_writer.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Calls visit(column, node) for each scalar and each list of scalars.
template <typename Visit>
void ForEachCell(const Node& node, const std::string& name, const Visit& visit) {
  if (node.is_map()) {
    for (const Node& child : node.children) {
      if (child.key == "scenario" && child.is_map()) continue;
      ForEachCell(child, JoinKey(name, child.key), visit);
    }
  } else if (!node.is_list() ||
             (!node.children.empty() && std::ranges::all_of(node.children, &Node::is_scalar))) {
    visit(name, node);
  }
}

std::string CellText(const Node& node) {
  if (!node.is_list()) return node.is_null() ? "" : node.text;
  return absl::StrJoin(node.children, " | ",
                       [](std::string* out, const Node& item) { *out += item.text; });
}

}  // namespace

void CsvSheet::AddColumnsOf(const Node& row) {
  ForEachCell(row, "", [&](const std::string& name, const Node& /*cell*/) {
    if (columns_.try_emplace(name, header_.size()).second) header_.push_back(name);
  });
}

std::string CsvSheet::Header() const { return CsvRow(header_); }

std::string CsvSheet::Line(const Node& row) const {
  std::vector<std::string> cells(header_.size());
  ForEachCell(row, "", [&](const std::string& name, const Node& cell) {
    if (const auto column = columns_.find(name); column != columns_.end()) {
      cells[column->second] = CellText(cell);
    }
  });
  return CsvRow(cells);
}

std::string ToCsv(const std::vector<Node>& rows) {
  CsvSheet sheet;
  for (const Node& row : rows) sheet.AddColumnsOf(row);
  std::string text = sheet.Header();
  for (const Node& row : rows) text += sheet.Line(row);
  return text;
}

std::string ToCsv(const google::protobuf::Message& message, absl::string_view rows_field) {
  const Node node = ToNode(message);
  if (rows_field.empty()) return ToCsv(std::vector{node});
  const Node* list = node.Find(rows_field);
  GOODPUT_CHECK(list != nullptr);
  return ToCsv(list->children);
}

}  // namespace goodputsim::scenarios
