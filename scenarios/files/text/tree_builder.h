// Assembles a Node from a parser's events, and keeps to the limits. For this folder's readers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/node.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

class TreeBuilder {
 public:
  TreeBuilder(absl::string_view name, int64_t max_values) : name_(name), max_values_(max_values) {}

  // Whether the next scalar is a key.
  bool wants_key() const { return !open_.empty() && open_.back().is_map() && !has_key_; }
  size_t depth() const { return open_.size(); }

  void Key(std::string key, int line);
  absl::Status Open(Node::Kind kind, int line);
  absl::Status Close();
  // Adds a finished value, which counts as `weight` values.
  absl::Status Add(Node value, int line, int64_t weight = 1);
  // The value that was last added or closed.
  Node& last() { return open_.empty() ? root_ : open_.back().children.back(); }

  absl::Status Spend(int64_t weight, int line);
  absl::Status Error(int line, const auto&... message) const {
    return BadInput("", name_, ":", line, ": ", message...);
  }

 private:
  void Label(Node& node, int line);
  void Attach(Node node);

  std::string name_;
  int64_t max_values_;
  int64_t values_ = 0;
  std::vector<Node> open_;
  Node root_;
  bool has_key_ = false;
  std::string key_;
  int key_line_ = 0;
};

}  // namespace goodputsim::scenarios
