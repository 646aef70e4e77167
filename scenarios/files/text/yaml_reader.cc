#include <yaml.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <cstddef>
#include <optional>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/tree_builder.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// Not UTF-8, so that no key as written, such as a quoted "<<", can be taken for it.
constexpr char kMergeKey[] = "<<\xFF";

const char* Characters(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

Node::Kind KindOfPlain(absl::string_view text) {
  if (text.empty() || text == "~" || absl::EqualsIgnoreCase(text, "null")) return Node::Kind::kNull;
  if (text == "true" || text == "false") return Node::Kind::kBool;
  return IsJsonNumber(text) ? Node::Kind::kNumber : Node::Kind::kString;
}

// A long text counts as many values, so that aliases cannot multiply it either.
int64_t WeightOf(const Node& node) {
  auto weight = static_cast<int64_t>(1 + (node.text.size() + node.key.size()) / 64);
  for (const Node& child : node.children) weight += WeightOf(child);
  return weight;
}

size_t HeightOf(const Node& node) {
  size_t height = 0;
  for (const Node& child : node.children) height = std::max(height, 1 + HeightOf(child));
  return height;
}

bool StartsWithTitle(absl::string_view text) {
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (Trim(line).find_first_of("#%") == 0 || line == "---") continue;
    return line.find_first_of(":[{\"'") == line.npos && line[0] != '-';
  }
  return false;
}

// Pasted text brings characters that look harmless.
const char* LikelyRemedy(absl::string_view text) {
  if (absl::StrContains(text, "```")) return "Remove the ``` lines around the text.";
  if (absl::StrContains(text, "\n\t")) return "Indent with spaces, not tabs.";
  if (absl::StrContains(text, "\u00A0")) return "Replace the no-break spaces with plain ones.";
  if (StartsWithTitle(text)) return "The first line has no key. If it is a title, put # before it.";
  return "Check the indentation, quotes and brackets.";
}

// Notices a decimal or thousands comma in a YAML list, where [1,5, 2,5] is silently four numbers.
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

void ListCommas::Add(absl::string_view item, size_t begin, size_t end) {
  const auto digit_at = [&](size_t at) {
    return at < item.size() && absl::ascii_isdigit(item[at]);
  };
  if (!run_.empty() && begin == end_ + 1 && absl::ascii_isdigit(run_.back()) && digit_at(0)) {
    absl::StrAppend(&run_, ",", item);
    ++run_items_;
    if (item[0] == '0' && digit_at(1) && !doubt_) doubt_ = run_;
  } else {
    spaced_ |= run_items_ > 0 && begin > end_ + 1;
    doubt_ = Doubt();
    run_ = std::string(item);
    run_items_ = 1;
  }
  end_ = end;
}

std::optional<std::string> ListCommas::Doubt() const {
  return !doubt_ && spaced_ && run_items_ == 2 ? run_ : doubt_;
}

class YamlEvents {
 public:
  YamlEvents(absl::string_view text, absl::string_view name)
      : text_(text), tree_(name, kMaxDocumentValues) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() { yaml_parser_delete(&parser_); }

  absl::StatusOr<Node> Parse() {
    while (true) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) return SyntaxError();
      const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return std::move(tree_.last());
      line_ = static_cast<int>(event.start_mark.line) + 1;
      RETURN_IF_ERROR(Handle(event));
    }
  }

 private:
  absl::Status Handle(const yaml_event_t& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return Scalar(event);
      case YAML_ALIAS_EVENT:
        return Alias(Characters(event.data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return Open(Node::Kind::kList, Characters(event.data.sequence_start.anchor));
      case YAML_MAPPING_START_EVENT:
        return Open(Node::Kind::kMap, Characters(event.data.mapping_start.anchor));
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return Close();
      default:
        return absl::OkStatus();
    }
  }

  absl::Status CheckFirstDocument() {
    if (tree_.depth() > 0 || tree_.last().is_null()) return absl::OkStatus();
    return tree_.Error(line_, "a second YAML document starts here. Keep one in each file.");
  }

  absl::Status Scalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    std::string text(Characters(scalar.value), scalar.length);
    if (tree_.wants_key()) {
      const bool merge = text == "<<" && scalar.plain_implicit != 0;
      tree_.Key(merge ? kMergeKey : std::move(text), line_);
      commas_ = {};
      return absl::OkStatus();
    }
    commas_.Add(text, event.start_mark.index, event.end_mark.index);
    const Node::Kind kind = scalar.plain_implicit != 0 ? KindOfPlain(text) : Node::Kind::kString;
    if (tree_.depth() == 0 && kind == Node::Kind::kNull) return absl::OkStatus();  // A last "---".
    RETURN_IF_ERROR(CheckFirstDocument());
    RETURN_IF_ERROR(tree_.Add(Node::Of(kind, std::move(text)), line_));
    return Remember(Characters(scalar.anchor));
  }

  absl::Status Alias(const std::string& anchor) {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end() || tree_.wants_key()) {
      return tree_.Error(line_, "the alias *", Excerpt(anchor),
                         " must stand for a value that is complete above it.");
    }
    if (tree_.depth() + HeightOf(found->second) > kMaxNesting) {
      return tree_.Error(line_, "this alias nests values deeper than the limit of ", kMaxNesting,
                         ".");
    }
    RETURN_IF_ERROR(CheckFirstDocument());
    return tree_.Add(found->second, line_, WeightOf(found->second));
  }

  absl::Status Open(Node::Kind kind, const std::string& anchor) {
    if (tree_.wants_key()) {
      return tree_.Error(line_, "a list or map stands where a key should. Check the brackets.");
    }
    RETURN_IF_ERROR(CheckFirstDocument());
    open_anchors_.push_back(anchor);
    commas_ = {};
    return tree_.Open(kind, line_);
  }

  absl::Status Close() {
    if (const std::optional<std::string> pair = std::exchange(commas_, {}).Doubt()) {
      return tree_.Error(line_, Excerpt(*pair),
                         " is ambiguous: it may be one number or two items. ",
                         "Write numbers without commas, and a space between items.");
    }
    RETURN_IF_ERROR(tree_.Close());
    RETURN_IF_ERROR(ExpandMerge(tree_.last()));
    const std::string anchor = std::move(open_anchors_.back());
    open_anchors_.pop_back();
    return Remember(anchor);
  }

  absl::Status Remember(const std::string& anchor) {
    if (anchor.empty()) return absl::OkStatus();
    anchors_[anchor] = tree_.last();
    return tree_.Spend(WeightOf(tree_.last()), line_);
  }

  // "<<: *base" adds the keys of base that the map lacks.
  absl::Status ExpandMerge(Node& map) const {
    const auto merge = std::ranges::find(map.children, kMergeKey, &Node::key);
    if (merge == map.children.end()) return absl::OkStatus();
    Node bases = std::move(*merge);
    map.children.erase(merge);
    std::set<std::string> keys;
    for (const Node& child : map.children) keys.insert(child.key);
    const int line = bases.line;
    for (Node& base : bases.is_list() ? std::move(bases.children) : std::vector{bases}) {
      if (!base.is_map()) return tree_.Error(line, "<< takes a map, or a list of maps.");
      for (Node& child : base.children) {
        if (keys.insert(child.key).second) map.children.push_back(std::move(child));
      }
    }
    return absl::OkStatus();
  }

  absl::Status SyntaxError() const {
    const absl::string_view problem = parser_.problem == nullptr ? "" : parser_.problem;
    if (parser_.error == YAML_READER_ERROR) {
      const auto lines = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n');
      return tree_.Error(static_cast<int>(lines) + 1, "not valid YAML: ", problem,
                         ". Remove the character.");
    }
    const bool inside = parser_.context != nullptr;
    const bool at_end = parser_.problem_mark.index >= text_.size();
    const auto line = (inside && at_end ? parser_.context_mark : parser_.problem_mark).line + 1;
    std::string message = absl::StrCat("not valid YAML: ", problem);
    if (inside) absl::StrAppend(&message, " ", parser_.context);
    if (inside && parser_.context_mark.line + 1 != line) {
      absl::StrAppend(&message, " that starts on line ", parser_.context_mark.line + 1);
    }
    absl::StrAppend(&message, ". ", LikelyRemedy(text_));
    return tree_.Error(static_cast<int>(line), message);
  }

  absl::string_view text_;
  yaml_parser_t parser_;
  TreeBuilder tree_;
  int line_ = 1;
  ListCommas commas_;
  std::vector<std::string> open_anchors_;
  std::map<std::string, Node> anchors_;
};

}  // namespace

absl::StatusOr<Node> ParseYaml(absl::string_view text, absl::string_view name) {
  if (text.empty()) return Node();
  // YAML takes most JSON, but not surrogate pairs, // comments, nor tabs in all places.
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(start, "{") || absl::StartsWith(start, "//")) {
    absl::StatusOr<Node> json = ParseJson(text, name, kMaxDocumentValues);
    if (json.ok() || !absl::StrContains(json.status().message(), "not valid JSON")) return json;
  }
  return YamlEvents(text, name).Parse();
}

}  // namespace goodputsim::scenarios
