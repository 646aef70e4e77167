// Typed access to the keys of a Hugging Face config. It keeps the first error, so that a family's
// reader is a plain list of assignments.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::scenarios {

class ConfigReader {
 public:
  // Other spellings of one key. The first that is present and not null counts.
  using Names = std::initializer_list<absl::string_view>;

  // `config` must outlive it.
  ConfigReader(const Node& config, std::string source)
      : config_(config), source_(std::move(source)) {}

  const Node* Find(Names names) const;
  // Whether the key is there, even as null.
  bool Mentions(absl::string_view name) const { return config_.Find(name) != nullptr; }

  // Without a `fallback`, the key must be there and be positive.
  int64_t Count(Names names, std::optional<int64_t> fallback = std::nullopt);
  bool Flag(Names names, bool fallback);

  void Fail(const Node* at, absl::string_view message);
  const absl::Status& status() const { return status_; }

 private:
  const Node& config_;
  std::string source_;
  absl::Status status_;
};

}  // namespace goodputsim::scenarios
