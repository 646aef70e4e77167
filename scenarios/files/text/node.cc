#include "scenarios/files/text/node.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace goodputsim::scenarios {

const Node* Node::Find(absl::string_view name) const {
  if (!is_map()) return nullptr;
  const Node* other_case = nullptr;
  for (const Node& child : children) {
    if (child.key == name) return &child;
    if (other_case == nullptr && absl::EqualsIgnoreCase(child.key, name)) other_case = &child;
  }
  return other_case;
}

Node& Node::Add(std::string name, Node value) {
  value.key = std::move(name);
  return children.emplace_back(std::move(value));
}

bool IsJsonNumber(absl::string_view text) {
  const auto digits = [&] {
    const size_t before = text.size();
    while (!text.empty() && absl::ascii_isdigit(text[0])) text.remove_prefix(1);
    return text.size() < before;
  };
  absl::ConsumePrefix(&text, "-");
  if (!absl::ConsumePrefix(&text, "0") && !digits()) return false;
  if (absl::ConsumePrefix(&text, ".") && !digits()) return false;
  if (absl::ConsumePrefix(&text, "e") || absl::ConsumePrefix(&text, "E")) {
    if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
    if (!digits()) return false;
  }
  return text.empty();
}

}  // namespace goodputsim::scenarios
