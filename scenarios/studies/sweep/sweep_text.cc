#include "scenarios/studies/sweep/sweep_text.h"

#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "scenarios/files/csv.h"
#include "scenarios/files/serialize.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

Node CsvLineOf(const Sweep& sweep, int64_t number) {
  const SweepRows::Row row = sweep.rows->Whole(number);
  Node line = Node::Of(Node::Kind::kMap);
  const auto add = [&](const std::string& column, const std::string& text) {
    line.Add(column, Node::Of(Node::Kind::kString, text));
  };
  for (int i = 0; i < sweep.head.keys_size(); ++i) add(sweep.head.keys(i), row.values(i));
  add("best", row.best() ? "true" : "false");
  add("pareto", row.pareto() ? "true" : "false");
  add("error", row.error());
  if (!row.has_result()) return line;
  if (row.summary().has_shortfall()) add("shortfall", row.summary().shortfall());
  Node result = ToNode(row.result());
  for (Node& section : result.children) line.children.push_back(std::move(section));
  return line;
}

}  // namespace

void AppendSweepJson(const Sweep& sweep, SpooledText& text) {
  const std::string head = ToJson(sweep.head);
  if (sweep.rows->size() == 0) return text.Append(head);
  // The rows are the last key.
  absl::string_view opening = head;
  const bool ends_in_rows = absl::ConsumeSuffix(&opening, "]\n}\n");
  GOODPUT_CHECK(ends_in_rows);
  text.Append(opening);
  for (int64_t row = 0; row < sweep.rows->size(); ++row) {
    const std::string json = ToJson(sweep.rows->Whole(row));
    text.Append(row == 0 ? "\n    " : ",\n    ");
    text.Append(absl::StrReplaceAll(absl::StripSuffix(json, "\n"), {{"\n", "\n    "}}));
  }
  text.Append("\n  ]\n}\n");
}

void AppendSweepCsv(const Sweep& sweep, SpooledText& text) {
  CsvSheet sheet;
  for (int64_t row = 0; row < sweep.rows->size(); ++row) sheet.AddColumnsOf(CsvLineOf(sweep, row));
  text.Append(sheet.Header());
  for (int64_t row = 0; row < sweep.rows->size(); ++row)
    text.Append(sheet.Line(CsvLineOf(sweep, row)));
}

}  // namespace goodputsim::scenarios
