// The structure of a shell script: its statements, with their words still as written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace goodputsim::scenarios {

struct ShellWord {
  std::string text;
  std::optional<std::vector<std::string>> elements = {};  // Of an array; `text` is then "NAME=".
};

struct ShellStatement;
using ShellScript = std::vector<ShellStatement>;

// A branch of an `if` or a `case`, or the body of something else.
struct ShellClause {
  ShellScript condition;
  std::vector<std::string> patterns;
  ShellScript body;
};

struct ShellStatement {
  enum class Kind : uint8_t { kCommand, kArithmetic, kIf, kCase, kFor, kWhile, kGroup, kFunction };
  enum class Link : uint8_t { kNone, kAnd, kOr, kPipe };  // To the statement before.

  Kind kind = Kind::kCommand;
  Link link = Link::kNone;
  bool negated = false;
  bool is_subshell = false;  // Of a group.
  int line = 0;
  // A command; an expression; the subject of a case; a loop's variable, "in" and values; a name.
  std::vector<ShellWord> words;
  std::vector<ShellClause> clauses;
  std::string output;  // The file after ">" or ">>".
  bool appends = false;
  std::optional<std::string> here_document;
  bool here_document_is_literal = false;
};

// Errors start with `name` and the line, counted from `first_line`.
absl::StatusOr<ShellScript> ParseShell(absl::string_view text, absl::string_view name,
                                       int first_line = 1);

}  // namespace goodputsim::scenarios
