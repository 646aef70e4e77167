#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/tree_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// The parser gives no positions, so its iterator reports how far it has read.
struct ReportingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return *at; }
  ReportingIterator& operator++() {
    *last_read = at++;
    return *this;
  }
  bool operator==(const ReportingIterator& other) const { return at == other.at; }

  const char* at;
  const char** last_read;
};

// NOLINTBEGIN(readability-identifier-naming): the library names these.
class JsonEvents {
 public:
  JsonEvents(absl::string_view text, absl::string_view name, int64_t max_values)
      : text_(text), counted_(text.data()), last_read_(text.data()), tree_(name, max_values) {}

  absl::StatusOr<Node> Parse() {
    const ReportingIterator begin{text_.data(), &last_read_};
    const ReportingIterator end{text_.data() + text_.size(), &last_read_};
    if (!nlohmann::json::sax_parse(begin, end, this, nlohmann::json::input_format_t::json,
                                   /*strict=*/true, /*ignore_comments=*/true)) {
      return status_;
    }
    return std::move(tree_.last());
  }

  bool null() { return Scalar(Node::Kind::kNull, "null"); }
  bool boolean(bool value) { return Scalar(Node::Kind::kBool, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return Scalar(Node::Kind::kNumber, absl::StrCat(value)); }
  bool number_unsigned(uint64_t value) { return Scalar(Node::Kind::kNumber, absl::StrCat(value)); }
  bool number_float(double /*value*/, const std::string& text) {
    return Scalar(Node::Kind::kNumber, text);
  }
  bool string(std::string& text) { return Scalar(Node::Kind::kString, text); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) { return Keep(tree_.Open(Node::Kind::kMap, Line())); }
  bool start_array(size_t /*size*/) { return Keep(tree_.Open(Node::Kind::kList, Line())); }
  bool end_object() { return Keep(tree_.Close()); }
  bool end_array() { return Keep(tree_.Close()); }
  bool key(std::string& text) {
    tree_.Key(text, Line());
    return true;
  }
  bool parse_error(size_t /*offset*/, const std::string& token, const std::exception& error) {
    // "[json.exception...] parse error at ...: syntax error ... - CAUSE; last read: 'TOKEN'"
    absl::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash == absl::string_view::npos ? cause.find(' ') + 1 : dash + 3);
    cause = cause.substr(0, std::min<size_t>(cause.find("; last read"), 120));
    const absl::string_view near = absl::string_view(token).substr(token.rfind('>') + 1);
    return Keep(tree_.Error(Line(), "not valid JSON: ", cause,
                            Trim(near).empty() ? "" : ", near " + Excerpt(Trim(near)),
                            ". Check the quotes, commas and brackets."));
  }

 private:
  int Line() {
    line_ += static_cast<int>(std::count(counted_, last_read_, '\n'));
    counted_ = last_read_;
    return line_;
  }
  bool Scalar(Node::Kind kind, std::string text) {
    return Keep(tree_.Add(Node::Of(kind, std::move(text)), Line()));
  }
  bool Keep(absl::Status status) {
    status_ = std::move(status);
    return status_.ok();
  }

  absl::string_view text_;
  const char* counted_;
  const char* last_read_;
  int line_ = 1;
  TreeBuilder tree_;
  absl::Status status_;
};
// NOLINTEND(readability-identifier-naming)

std::string QuoteNonFinite(absl::string_view text) {
  std::string quoted;
  bool in_string = false;
  while (!text.empty()) {
    size_t length = in_string && text[0] == '\\' && text.size() > 1 ? 2 : 1;
    if (text[0] == '"') in_string = !in_string;
    const char* quote = "";
    for (const absl::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !absl::StartsWith(text, word)) continue;
      length = word.size();
      quote = "\"";
    }
    absl::StrAppend(&quoted, quote, text.substr(0, length), quote);
    text.remove_prefix(length);
  }
  return quoted;
}

// A value follows each comma outside strings. Counting those is far cheaper than building the tree.
absl::Status RefuseTooManyValues(absl::string_view text, absl::string_view name,
                                 int64_t max_values) {
  if (std::ssize(text) / 2 < max_values) return absl::OkStatus();
  int64_t commas = 0;
  int line = 1;
  bool in_string = false;
  const char* const data = text.data();
  for (size_t at = 0, size = text.size(); at < size && commas <= max_values; ++at) {
    if (data[at] == '"') in_string = !in_string;
    if (data[at] == ',' && !in_string) ++commas;
    if (data[at] == '\n') ++line;
    if (data[at] == '\\') ++at;
  }
  return TreeBuilder(name, max_values).Spend(commas, line);
}

}  // namespace

absl::StatusOr<Node> ParseJson(absl::string_view text, absl::string_view name, int64_t max_values) {
  if (Trim(text).empty()) return BadInput("", name, ":1: the file is empty. Check the path.");
  RETURN_IF_ERROR(RefuseTooManyValues(text, name, max_values));
  if (absl::StrContains(text, "NaN") || absl::StrContains(text, "Infinity")) {
    const std::string quoted = QuoteNonFinite(text);
    return JsonEvents(quoted, name, max_values).Parse();
  }
  return JsonEvents(text, name, max_values).Parse();
}

}  // namespace goodputsim::scenarios
