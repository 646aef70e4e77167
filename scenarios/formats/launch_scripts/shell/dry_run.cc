#include "scenarios/formats/launch_scripts/shell/dry_run.h"

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/shell/condition.h"
#include "scenarios/formats/launch_scripts/shell/expansion.h"
#include "scenarios/formats/launch_scripts/shell/quoting.h"
#include "scenarios/formats/launch_scripts/shell/scopes.h"
#include "scenarios/formats/launch_scripts/shell/syntax.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string NameAtStart(const ShellWord& word) {
  return word.text.substr(0, ShellNameLength(word.text));
}

bool IsAssignment(const ShellWord& word) {
  const size_t length = ShellNameLength(word.text);
  const absl::string_view rest = absl::string_view(word.text).substr(length);
  return length > 0 && (absl::StartsWith(rest, "=") || absl::StartsWith(rest, "+="));
}

// So that the script's own bytes are never taken for an unknown's mark.
std::string WithoutMarks(absl::string_view text) {
  std::string clean(text);
  std::ranges::replace(clean, Unknowns::kOpen, ' ');
  return clean;
}

class ShellFollower {
 public:
  ShellFollower(std::string name, const ShellSurroundings& surroundings)
      : name_(std::move(name)), surroundings_(surroundings) {
    for (const auto* given : {&surroundings.environment, &surroundings.fixed}) {
      for (const auto& entry : *given) shell_.variables[entry.first] = {WithoutMarks(entry.second)};
    }
  }

  absl::StatusOr<DryRun> Run(absl::string_view text) && {
    ASSIGN_OR_RETURN(const ShellScript script, ParseShell(WithoutMarks(text), name_));
    Follow(script);
    RETURN_IF_ERROR(status_);
    run_.variables = std::move(shell_.variables);
    run_.unknowns = std::move(shell_.unknowns);
    return std::move(run_);
  }

 private:
  using Kind = ShellStatement::Kind;
  using Link = ShellStatement::Link;
  using Values = Expander::Values;
  using Scope = ShellScopes::Kind;
  static constexpr size_t kNumberedArguments = 9;
  static constexpr size_t kCostOfStatement = 16;  // In bytes, so that calls cannot multiply freely.

  Truth Follow(const ShellScript& script) {
    Truth truth = true;
    ++depth_;
    for (const ShellStatement& statement : script) {
      if (!status_.ok() || returned_ || exited_) break;
      if (doubt_.empty()) doubt_ = doubt_of_return_;
      shell_.line = statement.line;
      if (statement.link == Link::kAnd) {
        truth = Both(truth, When(truth, [&] { return FollowOne(statement); }));
      } else if (statement.link == Link::kOr) {
        truth = Either(truth, When(Not(truth), [&] { return FollowOne(statement); }));
      } else {
        truth = FollowOne(statement);
      }
      if (depth_ > kMaxNesting || !shell_.Spend(kCostOfStatement)) {
        status_.Update(BadInput(
            "", name_, ":", statement.line, ": the script calls itself more than ", kMaxNesting,
            " deep, or expands to more than ", FormatBinaryBytes(kMaxExpandedBytes),
            ". Put the arguments that it ends up with in a file, and import that."));
      }
    }
    --depth_;
    return truth;
  }

  template <typename Action>
  Truth When(Truth condition, const Action& action) {
    if (condition) return *condition ? action() : Truth(false);
    const std::string outer = doubt_;
    if (doubt_.empty()) doubt_ = undecided_;
    const Truth truth = action();
    doubt_ = outer;
    return truth;
  }

  // For a function or a sourced file, which `return` leaves.
  template <typename Action>
  Truth UntilReturn(const Action& action) {
    const std::string outer_doubt = doubt_;
    const std::string outer_return = std::exchange(doubt_of_return_, "");
    ++calls_;
    Truth truth = action();
    --calls_;
    if (returned_) truth = std::exchange(returned_, std::nullopt);
    if (!doubt_of_return_.empty()) truth = std::nullopt;
    doubt_ = outer_doubt;
    doubt_of_return_ = outer_return;
    return truth;
  }

  template <typename Action>
  Truth InSubshell(const Action& action) {
    scopes_.Open(Scope::kSubshell);
    const Truth truth = UntilReturn(action);
    scopes_.Close();
    exited_ = false;
    return truth;
  }

  // One that reports an error is most often a guard, which a real launch passes.
  Truth Leave(bool whole_script, std::span<const std::string> arguments) {
    const bool succeeds = arguments.empty() || arguments[0] == "0";
    if (whole_script) {
      exited_ = succeeds && doubt_.empty() && !run_.commands.empty();
    } else if (calls_ > 0 && doubt_.empty()) {
      returned_ = succeeds;
    } else if (calls_ > 0 && succeeds) {
      doubt_of_return_ = doubt_;
    }
    return succeeds;
  }

  void Shift(std::span<const std::string> arguments) {
    size_t count = 1;
    const bool known = arguments.empty() || absl::SimpleAtoi(arguments[0], &count);
    count = std::min<size_t>(count, kMaxExpandedBytes);
    if (const auto all = shell_.variables.find("@"); all != shell_.variables.end()) {
      const auto rest = std::span(all->second).subspan(std::min(count, all->second.size()));
      for (const std::string& value : rest) shell_.Spend(value.size() + 1);
      Store("@", {rest.begin(), rest.end()});
    }
    const bool all_known = shell_.variables.contains("@");
    for (size_t i = 1; i <= kNumberedArguments; ++i) {
      const std::string later =
          all_known ? absl::StrCat("@[", i - 1, "]") : absl::StrCat(i + count);
      Store(absl::StrCat(i), {known ? shell_.Text("${" + later + "}") : arguments[0]});
    }
  }

  // Remembers why, in case a branch depends on it.
  Truth Undecided(const Values& words) {
    const Unknown* unknown = shell_.unknowns.In(absl::StrJoin(words, " "));
    const bool to_the_point = unknown != nullptr && !absl::StrContains(unknown->cause, "the test");
    undecided_ = absl::StrCat("the test on line ", shell_.line,
                              to_the_point ? " of " + unknown->cause : ", which cannot be decided");
    return std::nullopt;
  }

  Truth FollowOne(const ShellStatement& statement) {
    const Truth truth = depth_ > kMaxNesting ? std::nullopt : FollowByKind(statement);
    return statement.negated ? Not(truth) : truth;
  }

  Truth FollowByKind(const ShellStatement& statement) {
    switch (statement.kind) {
      case Kind::kCommand:
        return FollowCommand(statement);
      case Kind::kArithmetic:
        return Calculate(statement.words[0].text);
      case Kind::kIf:
      case Kind::kCase:
        FollowBranches(statement);
        return true;
      case Kind::kFor:
        return FollowLoop(statement);
      case Kind::kWhile:
        return When(Undecided({}), [&] { return Follow(statement.clauses[0].body); });
      case Kind::kGroup:
        if (!statement.is_subshell) return Follow(statement.clauses[0].body);
        return InSubshell([&] { return Follow(statement.clauses[0].body); });
      case Kind::kFunction:
        functions_[statement.words[0].text] = &statement.clauses[0].body;
        return true;
    }
    return true;
  }

  void FollowBranches(const ShellStatement& statement) {
    const bool is_case = statement.kind == Kind::kCase;
    const std::string subject = is_case ? shell_.Text(statement.words[0].text) : "";
    const std::string outer = doubt_;
    for (const ShellClause& clause : statement.clauses) {
      Truth chosen = is_case ? Truth(false) : Follow(clause.condition);
      for (const std::string& pattern : clause.patterns) {
        chosen = Either(chosen, MatchesPattern(subject, shell_.Text(pattern), shell_.unknowns));
        if (!chosen && doubt_.empty()) Undecided({subject});
        if (!shell_.Spend(subject.size())) break;
      }
      // Every later branch is in doubt too.
      if (!chosen && doubt_.empty()) doubt_ = undecided_;
      if (chosen != false) Follow(clause.body);
      if (chosen == true) break;
    }
    doubt_ = outer;
  }

  Truth FollowLoop(const ShellStatement& statement) {
    const Values words = FieldsOf(statement.words);
    if (words.size() < 3 || words[1] != "in") {
      return When(Undecided({}), [&] { return Follow(statement.clauses[0].body); });
    }
    Assign(words[0], {words[2]});
    if (words.size() > 3) {
      run_.doubts.push_back(absl::StrCat("the loop on line ", statement.line,
                                         " is followed only with ",
                                         Excerpt(Unknowns::Shown(words[0] + "=" + words[2]))));
    }
    return Follow(statement.clauses[0].body);
  }

  // (( a > 1 )), (( a = 2 * b )), (( a *= 2 )) and the same after `let`.
  Truth Calculate(absl::string_view text) {
    while (absl::StartsWith(text, "(") && ShellUnitLength(text) == text.size()) {
      text = absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
    }
    const std::string name(text.substr(0, ShellNameLength(text)));
    absl::string_view rest = absl::StripLeadingAsciiWhitespace(text.substr(name.size()));
    if (rest == "++") rest = "+=1";
    const size_t sign = !rest.empty() && absl::StrContains("+-*/", rest[0]) ? 1 : 0;
    if (!name.empty() && rest.substr(sign, 1) == "=" && rest.substr(sign, 2) != "==") {
      Assign(name, {shell_.Arithmetic(absl::StrCat("(", sign > 0 ? name : "", rest.substr(0, sign),
                                                   "(", rest.substr(sign + 1), "))"))});
      return true;
    }
    const std::string value = shell_.Arithmetic(text);
    return shell_.unknowns.In(value) != nullptr ? Undecided({value}) : Truth(value != "0");
  }

  void Assign(const std::string& name, Values values) {
    if (!surroundings_.fixed.contains(name)) Store(name, std::move(values));
  }
  void Store(const std::string& name, Values values) {
    scopes_.Confine(name, Scope::kSubshell);
    if (!doubt_.empty()) values = InDoubt(name, values);
    shell_.variables[name] = std::move(values);
  }

  // The value of a variable that is assigned in an undecided branch: unknown, except that after
  // ARGS="$ARGS --fp16" the earlier flags still hold, and only the added ones are unknown.
  Values InDoubt(const std::string& name, const Values& values) {
    const bool known = shell_.variables.contains(name);
    Values kept = known ? shell_.variables[name] : Values();
    if (known && kept == values) return kept;
    const std::string before = absl::StrJoin(kept, " ");
    const std::string after = absl::StrJoin(values, " ");
    shell_.Spend(before.size());
    absl::string_view added = after;
    const bool adds = known && absl::ConsumePrefix(&added, before);
    const bool holds_flags = absl::StrContains(added, "--");
    if (!adds || !holds_flags) {
      return {shell_.unknowns.Mark(
          {absl::StrCat("$", Excerpt(name), ", which depends on ", doubt_), false, holds_flags})};
    }
    const std::string mark = shell_.unknowns.Mark(
        {absl::StrCat(Excerpt(Trim(Unknowns::Shown(added))), ", which depends on ", doubt_), false,
         true});
    if (values.size() == 1) return {before + " " + mark};
    kept.push_back(mark);
    return kept;
  }

  void FollowAssignment(const ShellWord& word) {
    const std::string name = NameAtStart(word);
    const bool appends = word.text[name.size()] == '+';
    const absl::string_view rest = absl::string_view(word.text).substr(word.text.find('=') + 1);
    Values values = appends && shell_.variables.contains(name) ? shell_.variables[name] : Values();
    for (const std::string& value : values) shell_.Spend(value.size() + 1);
    if (!word.elements) {
      values.resize(std::max<size_t>(values.size(), 1));
      values[0] += shell_.Text(rest);
    } else {
      for (const std::string& element : *word.elements) AddFields(element, values);
    }
    Assign(name, std::move(values));
  }

  // export, local, declare and the like. Within a function, the last two make a variable its own.
  void Declare(std::span<const ShellWord> words) {
    const bool is_local = !IsOneOf(words[0].text, {"export", "readonly"}) &&
                          std::ranges::count(words, "-g", &ShellWord::text) == 0;
    for (const ShellWord& word : words.subspan(1)) {
      const std::string name = NameAtStart(word);
      const bool confined = is_local && !name.empty() && scopes_.Confine(name, Scope::kFunction);
      if (IsAssignment(word)) {
        FollowAssignment(word);
      } else if (confined) {
        Assign(name, {""});
      }
    }
  }

  void AddFields(const std::string& word, Values& fields) {
    for (std::string& field : shell_.Fields(word)) fields.push_back(std::move(field));
  }
  Values FieldsOf(std::span<const ShellWord> words) {
    Values fields;
    for (const ShellWord& word : words) AddFields(word.text, fields);
    return fields;
  }

  Truth FollowTest(std::span<const ShellWord> words) {
    Values operands;
    for (const ShellWord& word : words) {
      if (word.text != "]") operands.push_back(shell_.Text(word.text));
    }
    const Truth truth = EvaluateTest(operands, shell_.unknowns);
    return truth ? truth : Undecided(operands);
  }

  void WriteFile(const std::string& path, const std::string& text, bool appends) {
    std::string& file = run_.written_files[path];
    const bool in_doubt = appends ? !doubt_.empty() : !file.empty() && file != text;
    if (in_doubt && !path.empty()) {
      run_.doubts.push_back(absl::StrCat(Excerpt(Unknowns::Shown(path)), " was taken as line ",
                                         shell_.line, " leaves it, which may not be what is read"));
    }
    if (!appends) file.clear();
    file += text;
  }

  Truth FollowCommand(const ShellStatement& statement) {
    const auto first = std::ranges::find_if_not(statement.words, IsAssignment);
    const std::span<const ShellWord> assignments(statement.words.begin(), first);
    const std::span<const ShellWord> written(first, statement.words.end());
    if (written.empty()) {
      for (const ShellWord& word : assignments) FollowAssignment(word);
      return true;
    }
    if (IsOneOf(written[0].text, {"export", "local", "declare", "readonly", "typeset"})) {
      Declare(written);
      return true;
    }
    if (IsOneOf(written[0].text, {"[", "[[", "test"})) return FollowTest(written.subspan(1));
    Values words = FieldsOf(written);
    if (words.empty()) return true;
    if (statement.here_document) {
      const std::string body = statement.here_document_is_literal
                                   ? *statement.here_document
                                   : shell_.HereDocument(*statement.here_document);
      shell_.Spend(body.size());
      if (words[0] == "read") Assign(words.back(), {body});
      if (words[0] == "cat") WriteFile(shell_.Text(statement.output), body, statement.appends);
    }
    // The command's own words were expanded without these.
    scopes_.Open(Scope::kCommand);
    for (const ShellWord& word : assignments) {
      scopes_.Confine(NameAtStart(word), Scope::kCommand);
      FollowAssignment(word);
    }
    const Truth truth = FollowProgram(std::move(words));
    scopes_.Close();
    return truth;
  }

  Truth FollowProgram(Values words) {
    const std::string program = words[0];
    const std::span<const std::string> arguments = std::span(words).subspan(1);
    if (functions_.contains(program)) return Call(*functions_[program], arguments);
    if (program == "eval") return FollowText(absl::StrJoin(arguments, " "), "the text for eval");
    if (program == "let" && !arguments.empty()) return Calculate(arguments[0]);
    if (IsOneOf(program, {"source", "."}) && !arguments.empty()) return Source(arguments[0]);
    if (IsOneOf(program, {"return", "exit"})) return Leave(program == "exit", arguments);
    if (program == "shift") Shift(arguments);
    if (program == "unset") {
      for (const std::string& name : arguments) Assign(name, {""});
    }
    if (IsOneOf(program,
                {"true", "false", ":", "echo", "printf", "cd", "mkdir", "set", "unset", "shift"})) {
      return program != "false";
    }
    const bool is_shell = std::ranges::any_of(words, [](const std::string& word) {
      return IsOneOf(word, {"bash", "sh", "/bin/bash", "/bin/sh"});
    });
    const auto option = std::ranges::find_if(words.rbegin(), words.rend(), [](const auto& word) {
      return IsOneOf(word, {"-c", "-lc", "-xc", "-ec"});
    });
    if (is_shell && option != words.rend() && option != words.rbegin()) {
      // What stands before the shell, such as srun and its options, launches the inner commands.
      const size_t first = run_.commands.size();
      InSubshell([&] { return FollowText(*option.base(), "the text for -c"); });
      for (ShellCommand& command : std::span(run_.commands).subspan(first)) {
        if (!shell_.Spend(absl::StrJoin(words.begin(), option.base(), " ").size())) break;
        command.words.insert(command.words.begin(), words.begin(), option.base());
      }
    } else {
      run_.commands.push_back({shell_.line, std::move(words)});
    }
    return Undecided({});
  }

  Truth Call(const ShellScript& body, std::span<const std::string> arguments) {
    std::map<std::string, Values> inner = {{"@", {arguments.begin(), arguments.end()}}};
    for (size_t i = 1; i <= kNumberedArguments; ++i) {
      inner[absl::StrCat(i)] = {i <= arguments.size() ? arguments[i - 1] : ""};
    }
    scopes_.Open(Scope::kFunction);
    shell_.Spend(inner.size() * kCostOfStatement);
    for (auto& [name, values] : inner) {
      scopes_.Confine(name, Scope::kFunction);
      shell_.variables[name] = std::move(values);
    }
    const Truth truth = UntilReturn([&] { return Follow(body); });
    scopes_.Close();
    return truth;
  }

  Truth FollowText(const std::string& text, const std::string& what, bool is_file = false) {
    const int line = shell_.line;
    absl::StatusOr<ShellScript> script = ParseShell(text, what, is_file ? 1 : line);
    if (!shell_.Spend(text.size())) return true;
    if (script.ok()) return Follow(inner_scripts_.emplace_back(*std::move(script)));
    run_.doubts.push_back(absl::StrCat(what, " on line ", line, " is not valid shell"));
    return true;
  }

  Truth Source(const std::string& path) {
    const std::string shown = Excerpt(Unknowns::Shown(path));
    const std::optional<std::string> text =
        surroundings_.read_file ? surroundings_.read_file(path) : std::nullopt;
    if (text) return UntilReturn([&] { return FollowText(WithoutMarks(*text), shown, true); });
    run_.doubts.push_back(
        absl::StrCat(shown, ", which line ", shell_.line, " sources, was not found"));
    return true;
  }

  const std::string name_;
  const ShellSurroundings& surroundings_;
  Expander shell_;
  DryRun run_;
  ShellScopes scopes_{shell_, run_.commands};
  std::map<std::string, const ShellScript*> functions_;
  std::deque<ShellScript> inner_scripts_;  // Kept, since they may define functions.
  std::string undecided_;                  // The last test that had no outcome.
  std::string doubt_;                      // The test on which the current statement depends.
  std::string doubt_of_return_;            // The test on which an earlier return depends.
  std::optional<bool> returned_;           // Whether with success.
  bool exited_ = false;
  int calls_ = 0;
  int depth_ = 0;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<DryRun> DryRunShell(absl::string_view text, const std::string& name,
                                   const ShellSurroundings& surroundings) {
  return ShellFollower(name, surroundings).Run(text);
}

}  // namespace goodputsim::scenarios
