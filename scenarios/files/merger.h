// Lays written values over a message.
//
// A map changes the keys that it names and keeps the rest. A list, a preset's name, a file or a
// map with `extends` replaces what was there. null unsets a key, and a key unsets its alternatives.
// Working on the message itself, with no merged tree between, is what makes --set cheap.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/places.h"
#include "scenarios/files/scalar.h"
#include "scenarios/files/text/node.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

// The text that values come from.
struct Origin {
  std::string name;
  std::string folder = "";
  bool has_lines = true;
  bool stored =
      false;  // A file that this program wrote: null stands for a number that was not finite.

  std::string Place(const Node& node) const;
};

class Merger {
 public:
  // `places` may be null.
  Merger(google::protobuf::Message& root, Places* places) : root_(root), places_(places) {}

  // A whole document. `presets` is the kind of names that it may extend.
  absl::Status MergeRoot(const Node& node, const Origin& origin, const std::string& presets);
  // The same from a file, "-" or the name of a built-in.
  absl::Status MergeSource(const std::string& source, const std::string& presets);
  // One value, given as YAML, at a path.
  absl::Status MergeAt(const std::string& path, const std::string& value, const Origin& origin);
  // One key of the root.
  absl::Status MergeDefault(const Field& field, const std::string& key, const std::string& place);

 private:
  using Message = google::protobuf::Message;

  // A section being filled.
  struct Target {
    Message& message;
    std::string key;
    std::string presets;
  };

  // merger.cc
  absl::Status MergeSection(const Node& node, const Origin& origin, const Target& target);
  absl::Status MergeMembers(const Node& map, const Origin& origin, const Target& target);
  absl::Status MergeField(const Node& node, const Origin& origin, Message& message,
                          const Field& field, const std::string& key);
  absl::Status MergeValue(const Node& node, const Origin& origin, const Slot& slot,
                          const std::string& key);
  void UnsetAlternatives(Message& message, const Field& field, const std::string& key);
  void Unset(Message& message, const Field& field, const std::string& key);
  void Record(const Node& node, const Origin& origin, const std::string& key);

  // extends.cc
  absl::Status Extend(const Node& name, const Origin& origin, const Target& target);
  absl::Status MergeBuiltin(const CatalogEntry& entry, const Origin& origin, const Target& target);
  absl::Status MergeFromFile(const std::string& path, const Target& target);
  absl::Status MergeDocument(const Node& node, const Origin& origin, const Target& target);

  // setting.cc
  absl::Status Descend(std::span<const std::string> steps, const std::string& value,
                       const Origin& origin, Message& message, const std::string& path);
  absl::Status DescendIntoList(std::span<const std::string> steps, const std::string& value,
                               const Origin& origin, Message& message, const Field& field,
                               const std::string& key);

  Message& root_;
  Places* places_;
  std::vector<std::string> chain_;  // The files being extended, outermost first.
  int files_read_ = 0;
  size_t bytes_read_ = 0;
};

// "design.yaml:7: cluster.nic.bandwidth: MESSAGE"
absl::Status ErrorAt(const Node& node, const Origin& origin, const std::string& key,
                     const auto&... message) {
  const std::string place = origin.Place(node);
  return BadInput("", place, place.empty() ? "" : ": ", key, key.empty() ? "" : ": ", message...);
}

}  // namespace goodputsim::scenarios
