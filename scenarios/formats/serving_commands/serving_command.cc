#include "scenarios/formats/serving_commands/serving_command.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using Words = std::span<const std::string>;

struct ServingProgram {
  absl::string_view words;
  ServingTool tool;
};

constexpr ServingProgram kServingPrograms[] = {
    {"vllm serve", ServingTool::kVllm},
    {"-m vllm.entrypoints.openai.api_server", ServingTool::kVllm},
    {"-m vllm.entrypoints.api_server", ServingTool::kVllm},
    {"-m vllm.entrypoints.cli.main serve", ServingTool::kVllm},
    {"sglang serve", ServingTool::kSglang},
    {"-m sglang.launch_server", ServingTool::kSglang},
    {"trtllm-serve serve", ServingTool::kTensorRtLlm},
    {"trtllm-serve", ServingTool::kTensorRtLlm},
    {"vllm bench serve", ServingTool::kVllmBench},
    {"benchmark_serving.py", ServingTool::kBenchmarkScript},
    {"-m tensorrt_llm.serve.scripts.benchmark_serving", ServingTool::kBenchmarkScript},
    {"-m sglang.bench_serving", ServingTool::kSglangBench},
    {"aiperf profile", ServingTool::kAiPerf},
    {"genai-perf profile", ServingTool::kAiPerf}};

struct ProgramPlace {
  ServingTool tool;
  size_t first;  // The words before it are those of launchers.
  size_t arguments;
};

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

// vLLM's image starts the server by itself.
std::optional<ProgramPlace> FindVllmImage(Words words) {
  const auto image = std::ranges::find_if(
      words, [](const auto& word) { return absl::StrContains(word, "vllm/vllm-openai"); });
  if (image == words.end() || std::find(words.begin(), image, "run") == image) return std::nullopt;
  const size_t at = image - words.begin();
  if (at + 1 < words.size() && words[at + 1] == "serve") {
    return ProgramPlace{ServingTool::kVllm, at, at + 2};
  }
  const bool replaced = std::any_of(
      words.begin(), image, [](const auto& word) { return word.starts_with("--entrypoint"); });
  return replaced ? std::nullopt : std::optional(ProgramPlace{ServingTool::kVllm, at, at + 1});
}

std::optional<ProgramPlace> FindServingProgram(Words words) {
  for (const absl::string_view other : {"pkill", "pgrep", "killall", "grep", "--help"}) {
    if (std::ranges::count(words, other) > 0) return std::nullopt;
  }
  for (const auto& [spelling, tool] : kServingPrograms) {
    const std::vector<absl::string_view> wanted = absl::StrSplit(spelling, ' ');
    const auto found = std::ranges::search(words, wanted, {}, BaseName);
    if (found.empty()) continue;
    const Words rest(found.end(), words.end());
    // Only a benchmark can do without arguments. The others are trtllm-serve's proxy and helpers.
    if (IsServer(tool) && (rest.empty() || absl::StartsWith(rest[0], "disaggregated") ||
                           rest[0] == "mm_embedding_serve")) {
      return std::nullopt;
    }
    return ProgramPlace{tool, static_cast<size_t>(found.begin() - words.begin()),
                        words.size() - rest.size()};
  }
  return FindVllmImage(words);
}

const ServingDialect& DialectOf(ServingTool tool) {
  return IsServer(tool) ? EngineDialect(tool) : BenchmarkDialect(tool);
}

// A switch has no value. After a first value, what is not known is more likely further flags.
bool IsValueOf(const LaunchFlag& flag, absl::string_view word) {
  if (!flag.values.empty()) return flag.name.empty() || !Unknowns::IsWhole(word);
  const auto starts = {"--enable-", "--disable-", "--enforce-",
                       "--trust-",  "--async-",   "--ignore-eos"};
  bool truth = false;
  return absl::SimpleAtob(word, &truth) || std::ranges::none_of(starts, [&](const char* start) {
           return flag.name.starts_with(start);
         });
}

class ServingFlagParser {
 public:
  ServingFlagParser(ServingTool tool, int line) : tool_(tool), line_(line) {}

  // Words that are no flag's value go to flags without a name, such as the first.
  std::vector<LaunchFlag> FromWords(Words words) const {
    std::vector<LaunchFlag> flags = {{.name = ""}};
    for (const absl::string_view word : words) {
      const size_t dashes = std::min(word.find_first_not_of('-'), word.size());
      if (dashes > 0 && dashes < word.size() && absl::ascii_isalpha(word[dashes])) {
        flags.push_back(FlagOfOption(word));
      } else if (word != " " && word != "\\" && word != "--" && !word.empty()) {
        if (!IsValueOf(flags.back(), word)) flags.push_back({.name = ""});
        flags.back().values.emplace_back(word);
      }
    }
    if (IsServer(tool_)) TakeModel(flags);
    return flags;
  }

  // Gives each flag its one name, and opens maps.
  std::vector<LaunchFlag> SpelledOut(std::vector<LaunchFlag> flags, int source) const {
    std::vector<LaunchFlag> spelled;
    for (LaunchFlag& flag : flags) {
      // trtllm-serve's --set PATH=VALUE.
      if (tool_ == ServingTool::kTensorRtLlm && flag.name == "--set" && !flag.values.empty()) {
        flag = FlagOfOption("--" + flag.values[0]);
      }
      flag.name = Canonical(flag.name);
      for (LaunchFlag& member : MembersOf(flag)) {
        member.name = Canonical(member.name);
        member.line = flag.line;
        member.source = member.name.empty() ? -1 : source;
        spelled.push_back(std::move(member));
      }
    }
    return spelled;
  }

 private:
  LaunchFlag FlagOfOption(absl::string_view word) const {
    LaunchFlag flag = {.name = FlagNameOfWord(word), .line = line_};
    if (const size_t equals = word.find('='); equals != word.npos) {
      flag.values.emplace_back(word.substr(equals + 1));
    }
    if (tool_ == ServingTool::kVllm && absl::StartsWith(word, "-O")) {
      const bool is_level = word.size() == 3;
      if (is_level) flag.values.emplace_back(word.substr(2));
      flag.name.replace(2, is_level ? 2 : 1,
                        absl::StrContains(flag.name, '.') ? "cc" : "optimization-level");
    }
    if (tool_ == ServingTool::kVllm && absl::StartsWith(flag.name, "--no-")) {
      flag.name.erase(2, 3);
      flag.values.insert(flag.values.begin(), "false");
    }
    // argparse takes the start of a long name, if only one starts so.
    const bool abbreviates = tool_ != ServingTool::kTensorRtLlm && tool_ != ServingTool::kAiPerf;
    flag.name = Canonical(flag.name);
    if (abbreviates && absl::StartsWith(word, "--") && !absl::StrContains(flag.name, '.')) {
      flag.name = std::string(absl::StripSuffix(DialectOf(tool_).table.Complete(flag.name), ".*"));
    }
    return flag;
  }

  // The model follows no flag, or else follows some flag's value.
  void TakeModel(std::vector<LaunchFlag>& flags) const {
    if (flags[0].values.empty() && std::ranges::count(flags, "--model", &LaunchFlag::name) > 0)
      return;
    const auto holder = std::ranges::find_if(flags, [](const LaunchFlag& flag) {
      if (flag.name.empty()) return !flag.values.empty();
      return flag.values.size() == 2 && flag.name != "--served-model-name" &&
             absl::StrContains(flag.values[1], '/');
    });
    if (holder == flags.end()) return;
    const auto word = holder->values.begin() + (holder->name.empty() ? 0 : 1);
    LaunchFlag model = {.name = "--model", .values = {*word}, .line = line_};
    holder->values.erase(word);
    flags.insert(flags.begin(), std::move(model));
  }

  std::string Canonical(const std::string& name) const {
    if (name.empty()) return name;
    const absl::string_view bare = absl::string_view(name).substr(2);
    for (const absl::string_view alias : absl::StrSplit(DialectOf(tool_).aliases, ' ')) {
      const std::pair<absl::string_view, absl::string_view> names = absl::StrSplit(alias, '=');
      absl::string_view rest = bare;
      if (absl::ConsumePrefix(&rest, names.first) && (rest.empty() || rest[0] == '.')) {
        return absl::StrCat("--", names.second, rest);
      }
    }
    return name;
  }

  std::vector<LaunchFlag> MembersOf(const LaunchFlag& flag) const {
    if (!IsServer(tool_) || flag.values.empty() || !absl::StartsWith(Trim(flag.values[0]), "{") ||
        DialectOf(tool_).table.Find(flag.name + ".*") == nullptr) {
      return {flag};
    }
    const absl::StatusOr<Node> map = ParseWithUnknowns(flag.values[0], flag.name);
    if (!map.ok()) return {flag};
    std::vector<LaunchFlag> members;
    FlattenSettings(*map, flag.name + ".", FlagOwner::kProgram, members);
    for (LaunchFlag& member : members) member.values[0] = RestoreUnknowns(member.values[0]);
    members.push_back({.name = "", .values = {flag.values.begin() + 1, flag.values.end()}});
    return members;
  }

  ServingTool tool_;
  int line_;
};

// TensorRT-LLM's releases differ in whether a flag or the file wins.
void DoubtOverridden(const std::vector<LaunchFlag>& keys, const std::vector<LaunchFlag>& flags,
                     Launch& launch) {
  for (const LaunchFlag& key : keys) {
    const auto flag = std::ranges::find(flags, key.name, &LaunchFlag::name);
    if (flag == flags.end() || flag->values.empty() || flag->values == key.values) continue;
    launch.run.doubts.push_back(
        absl::StrCat(Excerpt(Unknowns::Shown(key.name)), " differs between line ", flag->line,
                     " and its file; the line's was taken, but older releases take the file's"));
  }
}

absl::StatusOr<std::vector<LaunchFlag>> ReadServerFile(const std::string& path,
                                                       const Launch& script,
                                                       const ImportRequest& request,
                                                       Launch& launch) {
  const std::optional<NamedText> file = FindNamedFile(request, script, path);
  if (!file) {
    return BadInput("", request.script.name, ": a server's settings are in ",
                    Excerpt(Unknowns::Shown(path)), ", which was not found. Put that file beside ",
                    "the script, or give the variable that names it with --var.");
  }
  ASSIGN_OR_RETURN(const Node root, ParseWithUnknowns(file->text, file->name));
  if (!root.is_map() && !root.is_null()) {
    return BadInput("", file->name, ":", root.line, ": it does not hold keys with values. ",
                    "Write each setting as in `tensor_parallel_size: 4`.");
  }
  launch.AddSource(file->name, "key");
  std::vector<LaunchFlag> keys;
  FlattenSettings(root, "", FlagOwner::kProgram, keys);
  for (LaunchFlag& key : keys) key.values[0] = RestoreUnknowns(key.values[0]);
  return keys;
}

constexpr absl::string_view kOpenSpelled = "UNKNOWN_FROM_";
constexpr absl::string_view kCloseSpelled = "_TO_KNOWN";

}  // namespace

absl::StatusOr<Node> ParseWithUnknowns(absl::string_view text, const std::string& name) {
  return ParseYaml(absl::StrReplaceAll(text, {{{&Unknowns::kOpen, 1}, kOpenSpelled},
                                              {{&Unknowns::kClose, 1}, kCloseSpelled}}),
                   name);
}

std::string RestoreUnknowns(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{kOpenSpelled, {&Unknowns::kOpen, 1}}, {kCloseSpelled, {&Unknowns::kClose, 1}}});
}

const FlagTable& ServingFlagTable(ServingTool tool) { return DialectOf(tool).table; }

std::optional<ServingTool> ServingToolOf(const ShellCommand& command) {
  const std::optional<ProgramPlace> place = FindServingProgram(command.words);
  return place ? std::optional(place->tool) : std::nullopt;
}

absl::StatusOr<ServingCommand> ReadServingCommand(const ShellCommand& command, const Launch& script,
                                                  const ImportRequest& request) {
  const Words words = command.words;
  const ProgramPlace place = FindServingProgram(words).value();
  ServingCommand read = {.tool = place.tool, .line = command.line, .launch = {}};
  read.environment = command.environment;
  const auto launchers = words.first(place.first);
  read.environment[""] = absl::StrJoin(launchers, " ");  // A container may be given them.
  Launch& launch = read.launch;
  launch.run.unknowns = script.run.unknowns;
  launch.AddSource(absl::StrCat(request.script.name, ":", command.line), "flag");
  ReadCommandLine({command.line, {launchers.begin(), launchers.end()}}, launch);
  // What a container or Python is told is of no account.
  std::erase_if(launch.flags, [](const auto& flag) { return flag.owner == FlagOwner::kProgram; });

  const ServingFlagParser parser(place.tool, command.line);
  const std::vector<LaunchFlag> flags =
      parser.SpelledOut(parser.FromWords(words.subspan(place.arguments)), 0);
  const auto config =
      std::ranges::find(flags.rbegin(), flags.rend(), "--config", &LaunchFlag::name);
  if (IsServer(place.tool) && config != flags.rend() && !config->values.empty()) {
    ASSIGN_OR_RETURN(std::vector<LaunchFlag> keys,
                     ReadServerFile(config->values[0], script, request, launch));
    keys = parser.SpelledOut(std::move(keys), 1);
    if (place.tool == ServingTool::kTensorRtLlm) DoubtOverridden(keys, flags, launch);
    launch.flags.insert(launch.flags.end(), keys.begin(), keys.end());
  }
  launch.flags.insert(launch.flags.end(), flags.begin(), flags.end());
  return read;
}

}  // namespace goodputsim::scenarios
