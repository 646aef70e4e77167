#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/csv_writer.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

struct Sheet {
  std::vector<std::string> header;
  std::map<std::string, size_t> columns;
  std::vector<std::vector<std::string>> rows;

  void Put(const std::string& name, std::string text) {
    const auto [column, fresh] = columns.emplace(name, header.size());
    if (fresh) header.push_back(name);
    rows.back().resize(header.size());
    rows.back()[column->second] = std::move(text);
  }

  void Flatten(const Node& node, const std::string& name) {
    if (node.is_map()) {
      for (const Node& child : node.children) {
        if (child.key != "scenario" || !child.is_map()) Flatten(child, JoinKey(name, child.key));
      }
    } else if (!node.is_list()) {
      Put(name, node.is_null() ? "" : node.text);
    } else if (!node.children.empty() && std::ranges::all_of(node.children, &Node::is_scalar)) {
      Put(name, absl::StrJoin(node.children, " | ",
                              [](std::string* out, const Node& item) { *out += item.text; }));
    }
  }
};

}  // namespace

std::string ToCsv(const std::vector<Node>& rows) {
  Sheet sheet;
  for (const Node& row : rows) {
    sheet.rows.emplace_back();
    sheet.Flatten(row, "");
  }
  std::string text = CsvRow(sheet.header);
  for (std::vector<std::string>& row : sheet.rows) {
    row.resize(sheet.header.size());
    text += CsvRow(row);
  }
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
