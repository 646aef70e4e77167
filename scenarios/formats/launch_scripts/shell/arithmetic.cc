#include "scenarios/formats/launch_scripts/shell/arithmetic.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/formats/launch_scripts/shell/quoting.h"

namespace goodputsim::scenarios {
namespace {

struct BinaryOperator {
  absl::string_view sign;
  int precedence;
};

// A sign stands before any shorter one that starts it.
constexpr BinaryOperator kBinaryOperators[] = {
    {"**", 8}, {"*", 7},  {"/", 7}, {"%", 7}, {"+", 6},  {"-", 6},  {"<<", 5}, {">>", 5},
    {"<=", 4}, {">=", 4}, {"<", 4}, {">", 4}, {"==", 3}, {"!=", 3}, {"&&", 2}, {"||", 1}};

class Calculator {
 public:
  Calculator(absl::string_view text, const NumberOfVariable& variable)
      : rest_(text), variable_(variable) {}

  std::optional<int64_t> Run() {
    const int64_t value = Choice();
    Take("");
    return failed_ || !rest_.empty() ? std::nullopt : std::optional(value);
  }

 private:
  int64_t Fail() {
    failed_ = true;
    rest_ = "";
    return 0;
  }
  bool Take(absl::string_view sign) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, sign);
  }
  template <typename Rule>
  int64_t Nested(const Rule& rule) {
    const int64_t value = ++depth_ > kMaxNesting ? Fail() : rule();
    --depth_;
    return value;
  }

  int64_t Choice() {
    const int64_t condition = Binary(1);
    if (!Take("?")) return condition;
    const int64_t yes = Nested([&] { return Choice(); });
    const int64_t no = Take(":") ? Nested([&] { return Choice(); }) : Fail();
    return condition != 0 ? yes : no;
  }

  int64_t Binary(int least) {
    int64_t value = Nested([&] { return Operand(); });
    while (true) {
      Take("");
      const auto* found = std::ranges::find_if(kBinaryOperators, [&](const BinaryOperator& one) {
        return absl::StartsWith(rest_, one.sign);
      });
      if (found == std::end(kBinaryOperators) || found->precedence < least) return value;
      Take(found->sign);
      const int next = found->precedence + (found->sign == "**" ? 0 : 1);
      value = Apply(found->sign, value, Nested([&] { return Binary(next); }));
    }
  }

  int64_t Operand() {
    if (Take("(")) {
      const int64_t value = Choice();
      return Take(")") ? value : Fail();
    }
    for (const absl::string_view sign : {"-", "+", "!"}) {
      if (Take(sign)) return Apply(sign == "!" ? "==" : sign, 0, Nested([&] { return Operand(); }));
    }
    const size_t name = ShellNameLength(rest_);
    const std::string word(
        rest_.substr(0, name > 0 ? name : rest_.find_first_not_of("0123456789")));
    rest_.remove_prefix(word.size());
    if (int64_t value = 0; name == 0) return absl::SimpleAtoi(word, &value) ? value : Fail();
    const std::optional<int64_t> value = variable_(word);
    return value ? *value : Fail();
  }

  int64_t Power(int64_t base, int64_t exponent) {
    int64_t value = exponent < 0 || exponent > 63 ? Fail() : 1;
    for (int64_t i = 0; i < exponent && !failed_; ++i) value = Apply("*", value, base);
    return value;
  }

  int64_t Apply(absl::string_view sign, int64_t a, int64_t b) {
    int64_t value = 0;
    if (sign == "+") return __builtin_add_overflow(a, b, &value) ? Fail() : value;
    if (sign == "-") return __builtin_sub_overflow(a, b, &value) ? Fail() : value;
    if (sign == "*") return __builtin_mul_overflow(a, b, &value) ? Fail() : value;
    if (sign == "/" || sign == "%") {
      if (b == 0 || a == INT64_MIN) return Fail();
      return sign == "/" ? a / b : a % b;
    }
    if (sign == "**") return Power(a, b);
    if (sign == "<<" || sign == ">>") return Apply(sign == "<<" ? "*" : "/", a, Power(2, b));
    const bool truth = sign == "&&"   ? a != 0 && b != 0
                       : sign == "||" ? a != 0 || b != 0
                       : sign == "!=" ? a != b
                                      : absl::StrContains(sign, a < b   ? '<'
                                                                : a > b ? '>'
                                                                        : '=');
    return truth ? 1 : 0;
  }

  absl::string_view rest_;
  const NumberOfVariable& variable_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<int64_t> EvaluateArithmetic(absl::string_view expression,
                                          const NumberOfVariable& variable) {
  return Calculator(expression, variable).Run();
}

}  // namespace goodputsim::scenarios
