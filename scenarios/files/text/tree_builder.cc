#include "scenarios/files/text/tree_builder.h"

#include <algorithm>
#include <utility>

#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::Status TreeBuilder::Spend(int64_t weight, int line) {
  values_ += weight;
  if (values_ <= max_values_) return absl::OkStatus();
  return Error(line, "the file holds more than the limit of ", FormatCount(max_values_),
               " values, with any aliases expanded. Shorten it.");
}

void TreeBuilder::Key(std::string key, int line) {
  key_ = std::move(key);
  key_line_ = line;
  has_key_ = true;
}

void TreeBuilder::Label(Node& node, int line) {
  node.line = has_key_ ? key_line_ : line;
  node.key = has_key_ ? std::exchange(key_, "") : "";
  has_key_ = false;
}

void TreeBuilder::Attach(Node node) {
  (open_.empty() ? root_ : open_.back().children.emplace_back()) = std::move(node);
}

absl::Status TreeBuilder::Open(Node::Kind kind, int line) {
  if (open_.size() >= kMaxNesting) {
    return Error(line, "values are nested deeper than the limit of ", kMaxNesting,
                 ". Check the brackets.");
  }
  Label(open_.emplace_back(Node::Of(kind)), line);
  return Spend(1, line);
}

absl::Status TreeBuilder::Close() {
  Node node = std::move(open_.back());
  open_.pop_back();
  if (node.is_map()) {
    std::vector<std::pair<absl::string_view, int>> keys;
    keys.reserve(node.children.size());
    for (const Node& child : node.children) keys.emplace_back(child.key, child.line);
    std::sort(keys.begin(), keys.end());
    for (size_t i = 1; i < keys.size(); ++i) {
      if (keys[i].first != keys[i - 1].first) continue;
      std::string path;
      for (const Node& outer : open_) path += outer.key.empty() ? "" : Excerpt(outer.key) + ".";
      path += node.key.empty() ? "" : Excerpt(node.key) + ".";
      return Error(keys[i].second, "duplicate key ", path, Excerpt(keys[i].first),
                   ", first on line ", keys[i - 1].second, ". Keep one of them.");
    }
  }
  Attach(std::move(node));
  return absl::OkStatus();
}

absl::Status TreeBuilder::Add(Node value, int line, int64_t weight) {
  Label(value, line);
  Attach(std::move(value));
  return Spend(weight, line);
}

}  // namespace goodputsim::scenarios
