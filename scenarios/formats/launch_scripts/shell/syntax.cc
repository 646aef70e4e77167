#include "scenarios/formats/launch_scripts/shell/syntax.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/shell/quoting.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// On an error it keeps the first and drops the rest of the text, which ends every loop.
class ShellParser {
 public:
  ShellParser(absl::string_view text, absl::string_view name, int first_line)
      : rest_(text), name_(name), line_(first_line) {}

  absl::StatusOr<ShellScript> Run() && {
    ShellScript script = ReadList({});
    RETURN_IF_ERROR(status_);
    return script;
  }

 private:
  using Kind = ShellStatement::Kind;
  using Link = ShellStatement::Link;
  using Ends = std::initializer_list<absl::string_view>;
  static constexpr absl::string_view kWordEnds = " \t\n;&|()<>";

  template <typename... Pieces>
  void Fail(int line, const Pieces&... message) {
    status_.Update(BadInput("", name_, ":", line, ": ", message...));
    rest_ = "";
    resume_.reset();
  }

  std::string Advance(size_t count) {
    std::string taken(rest_.substr(0, count));
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // A keyword must be a whole word.
  bool Sees(absl::string_view token) const {
    if (!absl::StartsWith(rest_, token)) return false;
    return absl::StrContains(kWordEnds, token.back()) || rest_.size() == token.size() ||
           absl::StrContains(kWordEnds, rest_[token.size()]);
  }
  bool Take(absl::string_view token) {
    SkipBlanks();
    return Sees(token) && !Advance(token.size()).empty();
  }
  void Expect(absl::string_view token, int line) {
    if (!Take(token)) Fail(line, "what starts here lacks its `", token, "`. Add it.");
  }

  void SkipBlanks() {
    while (Sees(" ") || Sees("\t") || Sees("\\\n")) Advance(rest_[0] == '\\' ? 2 : 1);
    if (absl::StartsWith(rest_, "#")) Advance(rest_.find('\n'));
  }
  void SkipLines() {
    while (Take("\n")) {
      if (resume_ && *resume_ < rest_.size()) Advance(rest_.size() - *resume_);
      resume_.reset();
    }
  }

  std::string ReadUnit() {
    const size_t length = ShellUnitLength(rest_);
    if (length == 0) {
      Fail(line_, Excerpt(rest_.substr(0, 20)), " is never closed, or nests more than ",
           kMaxNesting, " deep. Add the closing quote or bracket.");
    }
    return Advance(length);
  }

  std::string ReadWord(absl::string_view ends = kWordEnds) {
    SkipBlanks();
    std::string word;
    while (!rest_.empty() && !absl::StrContains(ends, rest_[0])) word += ReadUnit();
    return word;
  }

  void FailUnexpected() {
    Fail(line_, "unexpected ", Excerpt(rest_.substr(0, rest_.find('\n'))),
         ". Check the script with bash -n.");
  }

  ShellScript ReadList(Ends ends) {
    ShellScript script;
    if (++depth_ > kMaxNesting) Fail(line_, "it nests more than ", kMaxNesting, " deep.");
    Link link = Link::kNone;
    for (SkipLines(); !rest_.empty(); SkipLines()) {
      if (std::ranges::any_of(ends, [&](absl::string_view end) { return Sees(end); })) break;
      const size_t before = rest_.size();
      script.push_back(ReadStatement());
      script.back().link = link;
      link = Take("&&")                ? Link::kAnd
             : Take("||")              ? Link::kOr
             : Take("|&") || Take("|") ? Link::kPipe
                                       : Link::kNone;
      if (!Sees(";;") && !Sees(";&") && !Take(";")) Take("&");
      if (rest_.size() == before) FailUnexpected();
    }
    --depth_;
    return script;
  }

  ShellScript ReadUntil(absl::string_view end, int line) {
    ShellScript script = ReadList({end});
    Expect(end, line);
    return script;
  }

  ShellStatement ReadStatement() {
    ShellStatement statement;
    const int line = statement.line = line_;
    statement.negated = Take("!");
    if (Take("if")) {
      ReadIf(statement);
    } else if (Take("case")) {
      ReadCase(statement);
    } else if (const bool is_for = Take("for"); is_for || Take("while") || Take("until")) {
      statement.kind = is_for ? Kind::kFor : Kind::kWhile;
      if (is_for) ReadWords(statement);
      ReadUntil("do", line);
      statement.clauses.emplace_back().body = ReadUntil("done", line);
    } else if (Sees("((")) {
      statement.kind = Kind::kArithmetic;
      statement.words = {{ReadUnit()}};
    } else if (const bool braces = Take("{"); braces || Take("(")) {
      statement.kind = Kind::kGroup;
      statement.is_subshell = !braces;
      statement.clauses.emplace_back().body = ReadUntil(braces ? "}" : ")", line);
    } else if (Take("[[")) {
      statement.words = {{"[["}};
      for (SkipLines(); !rest_.empty() && !Sees("]]"); SkipLines()) {
        statement.words.push_back({ReadWord(" \t\n")});
      }
      Expect("]]", line);
    } else if (Take("function") || SeesFunction()) {
      statement.kind = Kind::kFunction;
      statement.words = {{ReadWord()}};
      if (Take("(")) Expect(")", line);
      SkipLines();
      statement.clauses.emplace_back().body = ReadUntil(Take("(") ? ")" : (Take("{"), "}"), line);
    } else {
      ReadWords(statement);
    }
    while (ReadRedirection(statement)) {
    }
    return statement;
  }

  bool SeesFunction() const {
    const size_t name = std::min(rest_.find_first_of(" \t\n;&|()<>=$"), rest_.size());
    return name > 0 &&
           absl::StartsWith(absl::StripLeadingAsciiWhitespace(rest_.substr(name, 8)), "()");
  }

  void ReadIf(ShellStatement& statement) {
    statement.kind = Kind::kIf;
    do {
      ShellClause& clause = statement.clauses.emplace_back();
      clause.condition = ReadUntil("then", statement.line);
      clause.body = ReadList({"elif", "else", "fi"});
    } while (Take("elif"));
    if (Take("else")) statement.clauses.emplace_back().body = ReadList({"fi"});
    Expect("fi", statement.line);
  }

  void ReadCase(ShellStatement& statement) {
    statement.kind = Kind::kCase;
    statement.words = {{ReadWord()}};
    SkipLines();
    Expect("in", statement.line);
    for (SkipLines(); !rest_.empty() && !Sees("esac"); SkipLines()) {
      ShellClause& clause = statement.clauses.emplace_back();
      Take("(");
      do {
        clause.patterns.push_back(ReadWord());
      } while (Take("|"));
      Expect(")", line_);
      clause.body = ReadList({";;", ";&", "esac"});
      if (!Take(";;&") && !Take(";;")) Take(";&");
    }
    Expect("esac", statement.line);
  }

  void ReadWords(ShellStatement& statement) {
    while (true) {
      if (ReadRedirection(statement)) continue;
      ShellWord word = {ReadWord()};
      if (word.text.empty() && !Sees("(")) return;
      if (Sees("(") && absl::EndsWith(word.text, "=") && ShellNameLength(word.text) > 0) {
        word.elements = ReadArray();
      }
      // No shell takes these, but lists of arguments have them: --moe-layer-freq ([0]+[1]*60).
      while (!word.elements && Sees("(")) {
        word.text += ReadUnit();
        if (!absl::StartsWith(rest_, " ")) word.text += ReadWord();
      }
      statement.words.push_back(std::move(word));
    }
  }

  std::vector<std::string> ReadArray() {
    const int line = line_;
    Take("(");
    std::vector<std::string> elements;
    for (SkipLines(); !rest_.empty() && !Sees(")"); SkipLines()) {
      elements.push_back(ReadWord(" \t\n)"));
    }
    Expect(")", line);
    return elements;
  }

  bool ReadRedirection(ShellStatement& statement) {
    SkipBlanks();
    const size_t arrow =
        !rest_.empty() && (absl::ascii_isdigit(rest_[0]) || rest_[0] == '&') ? 1 : 0;
    if (arrow >= rest_.size() || (rest_[arrow] != '<' && rest_[arrow] != '>')) return false;
    const std::string sign = Advance(rest_.find_first_not_of("<>&|-", arrow));
    SkipBlanks();
    if (Sees("<") || Sees(">")) return true;
    const std::string target = Sees("(") ? ReadUnit() : ReadWord();
    if (sign == ">" || sign == ">>") {
      statement.output = target;
      statement.appends = sign == ">>";
    }
    if (sign == "<<" || sign == "<<-") ReadHereDocument(target, statement);
    return true;
  }

  // It starts after this line, so the parser reads on and later jumps over it.
  void ReadHereDocument(const std::string& word, ShellStatement& statement) {
    const std::string end = absl::StrReplaceAll(word, {{"'", ""}, {"\"", ""}, {"\\", ""}});
    statement.here_document_is_literal = end != word;
    const auto after_line = [](absl::string_view text) {
      return text.substr(std::min(text.find('\n'), text.size() - 1) + 1);
    };
    absl::string_view lines = resume_ && *resume_ <= rest_.size()
                                  ? rest_.substr(rest_.size() - *resume_)
                                  : after_line(rest_);
    std::string& body = statement.here_document.emplace();
    for (; !lines.empty(); lines = after_line(lines)) {
      const absl::string_view line = lines.substr(0, lines.find('\n'));
      if (absl::StripAsciiWhitespace(line) == end) {
        resume_ = after_line(lines).size();
        return;
      }
      absl::StrAppend(&body, line, "\n");
    }
    Fail(line_, "the here-document never reaches ", Excerpt(end), ". Add that line.");
  }

  absl::string_view rest_;
  const absl::string_view name_;
  int line_;
  int depth_ = 0;
  std::optional<size_t> resume_;  // How much text is left after this line's here-documents.
  absl::Status status_;
};

}  // namespace

absl::StatusOr<ShellScript> ParseShell(absl::string_view text, absl::string_view name,
                                       int first_line) {
  return ShellParser(text, name, first_line).Run();
}

}  // namespace goodputsim::scenarios
