// A JSON or YAML document as a tree that remembers its lines, and the readers that make one.
//
//   ASSIGN_OR_RETURN(Node config, ParseJson(text, "config.json"));
//   if (const Node* layers = config.Find("num_hidden_layers")) ParseInteger(layers->text);
//
// Both readers refuse duplicate keys and keep to the limits of limits.h.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/limits.h"

namespace goodputsim::scenarios {

struct Node {
  // An unquoted YAML scalar is a kBool or kNumber if JSON would spell it so, and else a kString.
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 0;                // Of the key, in a map.
  std::string key;             // In a map.
  std::string text;            // A scalar as written: "true", "1e3", "null". A string is unquoted.
  std::vector<Node> children;  // In the order written.

  bool is_null() const { return kind == Kind::kNull; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }
  bool is_scalar() const { return !is_null() && !is_list() && !is_map(); }

  // The member with this key, in any letter case, or nullptr.
  const Node* Find(absl::string_view name) const;

  static Node Of(Kind kind, std::string text = "") {
    Node node;
    node.kind = kind;
    node.text = std::move(text);
    return node;
  }
  // Appends to a map, and returns the new member.
  Node& Add(std::string name, Node value);
};

// `text` is decoded already, and `name` stands in messages. NaN and Infinity, which Python writes
// into JSON files, become strings.
absl::StatusOr<Node> ParseJson(absl::string_view text, absl::string_view name,
                               int64_t max_values = kMaxJsonValues);

// Takes JSON too. Aliases and "<<" merges are expanded.
absl::StatusOr<Node> ParseYaml(absl::string_view text, absl::string_view name);

// Whether JSON would take the text as a number.
bool IsJsonNumber(absl::string_view text);

}  // namespace goodputsim::scenarios
