#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/serving_commands/serving_keys.h"

namespace goodputsim::scenarios {
namespace {

ServerDegree CombineDegrees(int64_t value, const ServerDegree& one, absl::string_view sign,
                            const ServerDegree& other) {
  const bool both = !one.origin.empty() && !other.origin.empty();
  return {value, absl::StrCat(one.origin, both ? sign : "", other.origin),
          one.problem.empty() ? other.problem : one.problem};
}

void WriteDegree(const std::string& key, const ServerDegree& degree, Draft& draft) {
  if (!degree.problem.empty()) return draft.FillIn(key, degree.problem);
  if (!degree.origin.empty()) draft.Set(key, degree.value, degree.origin);
}

}  // namespace

ServerDegree ServerDegree::Of(FlagReader& flags, absl::string_view name) {
  const FlagReader::Reading<int64_t> count = ReadTokens(flags, name);
  return {count.value.value_or(1), count.flag, count.problem};
}

ServerDegree ServerDegree::Times(const ServerDegree& other) const {
  return CombineDegrees(SaturatedProduct({value, other.value}), *this, " x ", other);
}

ServerDegree ServerDegree::Over(const ServerDegree& other) const {
  ServerDegree ratio =
      CombineDegrees(std::max<int64_t>(1, value / other.value), *this, " / ", other);
  if (ratio.problem.empty() && value % other.value != 0) {
    ratio.problem = absl::StrCat(other.origin, " ", other.value, " does not divide the ", value,
                                 " tensor ranks");
  }
  return ratio;
}

void ServerLayout::SplitAttention(const ServerDegree& groups, bool has_experts) {
  if (has_experts) {
    expert = tensor.Times(groups);
  } else {
    replicas = groups;
  }
}

ServerShape ServerLayout::Write(Draft& draft) const {
  if (replicas.problem.empty()) {
    draft.Set("serving.replicas", replicas.value,
              replicas.origin.empty() ? "one server" : replicas.origin);
  } else {
    draft.FillIn("serving.replicas", replicas.problem);
  }
  WriteDegree("serving.parallelism.tensor", tensor, draft);
  WriteDegree("serving.parallelism.pipeline", pipeline, draft);
  WriteDegree("serving.parallelism.expert", expert, draft);
  return {.replica_accelerators =
              SaturatedProduct({pipeline.value, std::max(tensor.value, expert.value)}),
          .replicas = replicas.value};
}

FlagReader::Reading<int64_t> ReadTokens(FlagReader& flags, absl::string_view name) {
  const std::string text = flags.Text({name}).value.value_or("");
  if (text == "auto" || text == "None" || text == "-1") return {};
  const size_t power =
      text.empty() ? text.npos : absl::string_view("kmg").find(absl::ascii_tolower(text.back()));
  if (double count = 0; power != text.npos &&
                        absl::SimpleAtod(text.substr(0, text.size() - 1), &count) &&
                        count >= 1e-3 && count < 1e6) {
    const double unit = absl::ascii_isupper(text.back()) ? 1024 : 1000;
    return {std::string(name), std::llround(count * std::pow(unit, power + 1))};
  }
  return flags.Count({name});
}

void WriteCount(const std::string& key, const FlagReader::Reading<int64_t>& count, Draft& draft) {
  if (count.value) {
    draft.Set(key, *count.value, count.flag);
  } else if (count.given()) {
    draft.FillIn(key, count.problem);
  }
}

void CopyMemoryFraction(FlagReader& flags, absl::string_view name, Draft& draft) {
  const FlagReader::Reading<double> share = flags.Number({name});
  if (share.value) {
    draft.Set("serving.memory_fraction", WriteNumber(*share.value), share.flag);
  } else if (share.given() && flags.Text({name}).value != "None") {
    draft.FillIn("serving.memory_fraction", share.problem);
  }
}

void CopySwitch(const std::string& key, FlagReader& flags, absl::string_view name, bool negated,
                Draft& draft) {
  const bool on = flags.Switch({name}, true);
  if (on != flags.Switch({name}, false)) return;  // It is absent, or neither true nor false.
  draft.SetSwitch(key, on != negated, absl::StrCat(name, on ? "" : " is off"));
}

bool CopyLargestGraph(FlagReader& flags, FlagReader::Names largest, FlagReader::Names list,
                      Draft& draft) {
  const std::string key = "serving.engine.largest_graph";
  int64_t most = 0;
  for (const std::string& word : flags.List(list)) {
    if (int64_t batch = 0; absl::SimpleAtoi(word, &batch)) most = std::max(most, batch);
  }
  const FlagReader::Reading<int64_t> count = flags.Count(largest, 0);
  if (most > 0) {
    draft.Set(key, most, "the largest of " + flags.Text(list).flag);
    return true;
  }
  if (!count.given() || count.value == 0) return false;
  WriteCount(key, count, draft);
  return true;
}

void WriteSpeculation(const std::string& method, const FlagReader::Reading<int64_t>& tokens,
                      Draft& draft) {
  const std::string key = "serving.speculation.draft_tokens";
  WriteCount(key, tokens, draft);
  if (!tokens.given()) draft.Substitute(key, 3, "no flag gives it");
  draft.Substitute("serving.speculation.acceptance", "70%",
                   "it depends on the requests; the server's log has it");
  if (method == "ngram" || method == "suffix") {
    draft.Set("serving.speculation.draft_cost", 0, "guesses come from the text, not a model");
  } else if (!absl::StrContains(method, "eagle") && !absl::StrContains(method, "mtp") &&
             method != "nextn") {
    draft.NotModelled("speculation by " + Excerpt(method), "memory and time",
                      "a guess costs as in EAGLE; see serving.speculation.draft_cost");
  }
}

bool IsLaterRank(FlagReader& flags, absl::string_view name) {
  return flags.Count({name}, 0).value > 0;
}

}  // namespace goodputsim::scenarios
