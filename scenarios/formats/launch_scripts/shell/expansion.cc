#include "scenarios/formats/launch_scripts/shell/expansion.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/shell/arithmetic.h"
#include "scenarios/formats/launch_scripts/shell/quoting.h"

namespace goodputsim::scenarios {
namespace {

// A name, a number or one sign, as in $NAME, $1 and $@.
size_t ParameterLength(absl::string_view text, bool in_braces) {
  if (text.empty()) return 0;
  if (!absl::ascii_isdigit(text[0])) {
    return absl::StrContains("@*#?$!", text[0]) ? 1 : ShellNameLength(text);
  }
  return in_braces ? std::min(text.find_first_not_of("0123456789"), text.size()) : 1;
}

}  // namespace

struct Expander::Output {
  void Append(absl::string_view text) {
    if (!std::exchange(open, true)) fields.emplace_back();
    fields.back().append(text.data(), text.size());
  }
  // The value of a variable, which white space splits unless it is quoted.
  void AppendValue(absl::string_view text, Context context) {
    if (!splits || context != Context::kBare) return Append(text);
    for (const char& letter : text) {
      if (absl::ascii_isspace(letter)) {
        open = false;
      } else {
        Append({&letter, 1});
      }
    }
  }

  bool splits = false;
  Values fields = {};
  bool open = false;  // The last field goes on.
};

Expander::Values Expander::Fields(absl::string_view word) {
  Output output = {.splits = true};
  Expand(word, Context::kBare, output);
  return std::move(output.fields);
}

std::string Expander::Text(absl::string_view word) {
  Output output;
  Expand(word, Context::kBare, output);
  return absl::StrJoin(output.fields, " ");
}

std::string Expander::HereDocument(absl::string_view body) {
  Output output;
  Expand(body, Context::kHereDocument, output);
  return absl::StrJoin(output.fields, " ");
}

void Expander::Expand(absl::string_view text, Context context, Output& output) {
  if (++depth_ > kMaxNesting || !Spend(text.size())) text = "";
  while (!text.empty()) {
    const char first = text[0];
    const bool quote = (first == '"' || first == '\'') && context == Context::kBare;
    size_t length = quote || first == '`' || first == '\\' ? ShellUnitLength(text) : 1;
    const absl::string_view inner = text.substr(1, length < 2 ? 0 : length - 2);
    if (length == 0) {
      length = text.size();
      output.Append(text);
    } else if (first == '$') {
      length += ExpandDollar(text.substr(1), context, output);
    } else if (first == '`') {
      output.AppendValue(Substitute(inner), context);
    } else if (quote) {
      // Quotes make a field even of nothing, except around an empty array.
      if (first == '\'' || !absl::EndsWith(inner, "[@]}"))
        output.Append(first == '\'' ? inner : "");
      if (first == '"') Expand(inner, Context::kQuoted, output);
    } else if (length == 2 &&
               (context == Context::kBare || absl::StrContains("$`\"\\\n", text[1]))) {
      if (text[1] != '\n') output.Append(text.substr(1, 1));
    } else {
      output.Append(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  --depth_;
}

size_t Expander::ExpandDollar(absl::string_view text, Context context, Output& output) {
  if (absl::StartsWith(text, "(") || absl::StartsWith(text, "{")) {
    const size_t length = ShellUnitLength({text.data() - 1, text.size() + 1});
    if (length == 0) return text.size();
    const absl::string_view inner = text.substr(1, length - 3);
    if (text[0] == '{') {
      ExpandParameter(inner, context, output);
    } else if (absl::StartsWith(inner, "(") && ShellUnitLength(inner) == inner.size()) {
      output.Append(Arithmetic(inner));
    } else {
      output.AppendValue(Substitute(inner), context);
    }
    return length - 1;
  }
  const size_t length = ParameterLength(text, false);
  if (length > 0) {
    ExpandParameter(text.substr(0, length), context, output);
  } else {
    output.Append("$");
  }
  return length;
}

std::optional<Expander::Values> Expander::Lookup(const std::string& name,
                                                 absl::string_view subscript) {
  const auto found = variables.find(name);
  if (found == variables.end()) return std::nullopt;
  if (subscript == "@" || subscript == "*") return found->second;
  const std::string index_text = subscript.empty() ? "0" : Arithmetic(subscript);
  size_t index = 0;
  if (!absl::SimpleAtoi(index_text, &index)) return Values{Unworkable(name + "[...]")};
  return Values{index < found->second.size() ? found->second[index] : ""};
}

void Expander::ExpandParameter(absl::string_view text, Context context, Output& output) {
  absl::string_view rest = text;
  const std::string name(rest.substr(0, ParameterLength(rest, true)));
  rest.remove_prefix(name.size());
  absl::string_view subscript = name == "@" ? "@" : "";
  if (const size_t end = rest.find(']'); absl::StartsWith(rest, "[") && end != rest.npos) {
    subscript = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
  }
  const Values values = Lookup(name, subscript).value_or(Values{Unset(name)});
  const std::string joined = absl::StrJoin(values, " ");
  if (!Spend(joined.size() + values.size())) return;
  const Unknown* unknown = unknowns.In(joined);
  const bool unset = unknown != nullptr && unknown->unset && Unknowns::IsWhole(joined);
  const bool colon = absl::ConsumePrefix(&rest, ":");
  const bool missing = unset || (colon && joined.empty());
  const char sign = rest.empty() ? '?' : rest[0];
  if (rest == ",," || rest == "^^") {
    return output.AppendValue(
        sign == ',' ? absl::AsciiStrToLower(joined) : absl::AsciiStrToUpper(joined), context);
  }
  if (!absl::StrContains("-=+?", sign)) {
    return output.Append(unknown != nullptr && !unset ? joined
                                                      : Unworkable(absl::StrCat("${", text, "}")));
  }
  if (sign == '?' || missing == (sign == '+')) {
    if (sign == '+') return;
    for (size_t i = 0; i < values.size(); ++i) {
      if (i > 0 && subscript == "@") output.open = false;
      output.AppendValue(i > 0 && subscript != "@" ? " " + values[i] : values[i], context);
    }
    return;
  }
  const std::string other = Text(rest.substr(1));
  if (sign == '=') variables[name] = {other};
  output.AppendValue(other, context);
}

std::string Expander::Arithmetic(absl::string_view expression) {
  const std::string text = Text(expression);
  std::string culprit = text;
  const std::optional<int64_t> value =
      EvaluateArithmetic(text, [&](const std::string& name) -> std::optional<int64_t> {
        const std::string held = Lookup(name, "").value_or(Values{Unset(name)}).front();
        if (int64_t number = 0; Spend(held.size()) && absl::SimpleAtoi(held, &number))
          return number;
        culprit = held;
        return std::nullopt;
      });
  if (value) return absl::StrCat(*value);
  const Unknown* unknown = unknowns.In(culprit);
  if (unknown == nullptr) return Unworkable(absl::StrCat("$(", expression, ")"));
  return unknowns.Mark(
      {absl::StrCat("a sum with ", absl::StripPrefix(unknown->cause, "a sum with "))});
}

std::string Expander::Substitute(absl::string_view command) {
  absl::string_view sum = absl::StripAsciiWhitespace(command);
  if (absl::ConsumePrefix(&sum, "expr ")) return Arithmetic(sum);
  if (absl::ConsumePrefix(&sum, "echo ") &&
      (absl::ConsumeSuffix(&sum, "| bc") || absl::ConsumeSuffix(&sum, "|bc"))) {
    return Arithmetic(sum);
  }
  return unknowns.Mark({absl::StrCat("$(", Excerpt(Unknowns::Shown(command)), ") on line ", line,
                                     ", which is never run")});
}

std::string Expander::Unset(const std::string& name) {
  const std::string upper = absl::AsciiStrToUpper(name);
  const bool holds_flags = name == "@" || name == "*" || absl::StrContains(upper, "ARG") ||
                           absl::StrContains(upper, "OPT") || absl::StrContains(upper, "FLAG");
  return unknowns.Mark(
      {absl::StrCat("$", Excerpt(name), ", which the script does not set"), true, holds_flags});
}

std::string Expander::Unworkable(absl::string_view text) {
  return unknowns.Mark({absl::StrCat(Excerpt(Unknowns::Shown(text)), " on line ", line,
                                     ", which cannot be worked out")});
}

}  // namespace goodputsim::scenarios
