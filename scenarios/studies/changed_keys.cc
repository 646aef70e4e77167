// Where two scenarios differ.
#include "scenarios/studies/compare.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostKeysOfSection = 8;

std::string Spelled(const Node* node) {
  if (node == nullptr) return "unset";
  if (node->is_scalar()) return node->text;
  const std::string inside =
      absl::StrJoin(node->children, ", ", [](std::string* out, const Node& child) {
        absl::StrAppend(out, child.key, child.key.empty() ? "" : ": ", Spelled(&child));
      });
  return node->is_map()               ? "{" + inside + "}"
         : node->children.size() == 1 ? inside
                                      : "[" + inside + "]";
}

void AddChanges(const Node* before, const Node* after, const std::string& path,
                std::vector<std::string>& changes) {
  if (path == "name" || path == "description" || path == "question" ||
      Spelled(before) == Spelled(after))
    return;
  const auto add = [&](const Node* from, const Node* to) {
    changes.push_back(
        absl::StrCat(path, ": ", Excerpt(Spelled(from)), " -> ", Excerpt(Spelled(to))));
  };
  if (before == nullptr || after == nullptr) return add(before, after);
  if (before->is_list() && before->children.size() == after->children.size() &&
      before->children[0].is_map()) {
    for (size_t i = 0; i < before->children.size(); ++i) {
      AddChanges(&before->children[i], &after->children[i], absl::StrCat(path, "[", i, "]"),
                 changes);
    }
    return;
  }
  if (!before->is_map()) return add(before, after);
  if (!path.empty() && Spelled(before->Find("name")) != Spelled(after->Find("name"))) {
    return add(before->Find("name"), after->Find("name"));
  }
  const size_t first = changes.size();
  for (const Node& child : before->children) {
    AddChanges(&child, after->Find(child.key), JoinKey(path, child.key), changes);
  }
  for (const Node& child : after->children) {
    if (before->Find(child.key) != nullptr) continue;
    AddChanges(nullptr, &child, JoinKey(path, child.key), changes);
  }
  if (const size_t count = changes.size() - first;
      count > kMostKeysOfSection && absl::StrContains(path, '.')) {
    changes.resize(first);
    changes.push_back(absl::StrCat(path, ": ", count, " keys differ"));
  }
}

}  // namespace

std::vector<std::string> ChangedKeys(const schema::Scenario& before,
                                     const schema::Scenario& after) {
  const Node from = ToNode(before);
  const Node to = ToNode(after);
  std::vector<std::string> changes;
  AddChanges(&from, &to, "", changes);
  return changes;
}

}  // namespace goodputsim::scenarios
