// A script's variables, and the expansion of words: quotes, $NAME, ${NAME:-default}, arrays and
// arithmetic. A command substitution is an unknown, unless it is only a sum for expr or bc.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scenarios/formats/launch_scripts/shell/unknowns.h"

namespace goodputsim::scenarios {

// All text that expanding one script may produce. A=$A$A doubles it with each line.
inline constexpr int64_t kMaxExpandedBytes = int64_t{16} << 20;

class Expander {
 public:
  using Values = std::vector<std::string>;  // A plain variable has one.

  // As an argument, split into fields.
  Values Fields(absl::string_view word);
  // As the value of an assignment.
  std::string Text(absl::string_view word);
  std::string HereDocument(absl::string_view body);
  // The number as text, or an unknown.
  std::string Arithmetic(absl::string_view expression);

  // Returns false, from then on, once the script has asked for too much.
  bool Spend(size_t bytes) { return (spent_ += static_cast<int64_t>(bytes)) <= kMaxExpandedBytes; }

  std::map<std::string, Values> variables;
  Unknowns unknowns;
  int line = 0;  // Of the current statement, for messages.

 private:
  enum class Context : uint8_t { kBare, kQuoted, kHereDocument };
  struct Output;

  void Expand(absl::string_view text, Context context, Output& output);
  // These take the text after "$", within "${}", and within "$()".
  size_t ExpandDollar(absl::string_view text, Context context, Output& output);
  void ExpandParameter(absl::string_view text, Context context, Output& output);
  std::string Substitute(absl::string_view command);

  std::optional<Values> Lookup(const std::string& name, absl::string_view subscript);
  std::string Unset(const std::string& name);
  std::string Unworkable(absl::string_view text);

  int64_t spent_ = 0;
  int depth_ = 0;
};

}  // namespace goodputsim::scenarios
