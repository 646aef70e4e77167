#include "tools/commands/all_commands.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/str_replace.h"
#include "scenarios/files/text/text_file.h"
#include "tests/tools/cli/transcript.h"

namespace goodputsim::tools {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kLaunch[] =
    "torchrun --nnodes 2 --nproc_per_node 8 train.py \\\n"
    "  --num-layers 8 --hidden-size 1024 --num-attention-heads 16 --seq-length 512 \\\n"
    "  --vocab-size 1024 --micro-batch-size 1 --bf16";

std::string Saved(const std::string& name, const std::string& contents) {
  std::string path = ::testing::TempDir() + "/" + name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

Transcript RunImportCommand(std::vector<std::string> words) {
  words.insert(words.begin(), "import");
  return DispatchCaptured(AllCommands(), words);
}

TEST(ImportCommand, WritesACommentedScenarioAndNothingElseToStandardOutput) {
  const std::string script = Saved("a.sh", kLaunch);
  const Transcript plain = RunImportCommand({script});
  EXPECT_EQ(plain.exit_code, 0);
  EXPECT_THAT(plain.out, ::testing::ContainsRegex("\n    layers: 8 +# --num-layers\n"));
  EXPECT_THAT(plain.err, HasSubstr("cluster.accelerator: h100-sxm"));
  EXPECT_THAT(RunImportCommand({script, "--accelerator", "h200"}).err,
              HasSubstr("9 flags: 9 read, 0 skipped, 0 not understood."));
  EXPECT_THAT(RunImportCommand({script, "--json"}).out, HasSubstr("\"total\": 9"));

  const std::string out = ::testing::TempDir() + "/a.yaml";
  EXPECT_EQ(RunImportCommand({script, "--out", out}).out, "");
  EXPECT_EQ(scenarios::ReadTextFile(out).value(), plain.out);
}

TEST(ImportCommand, ReadsAScriptAsWindowsSavesIt) {
  const std::string expected = RunImportCommand({Saved("b.sh", kLaunch)}).out;
  const std::string crlf = absl::StrReplaceAll(kLaunch, {{"\n", "\r\n"}});
  std::string utf16 = "\xFF\xFE";
  for (const char letter : crlf) utf16 += {letter, '\0'};
  for (const std::string& bytes : {"\xEF\xBB\xBF" + crlf, utf16}) {
    EXPECT_EQ(RunImportCommand({Saved("b.sh", bytes)}).out, expected);
  }
}

TEST(ImportCommand, NeverExecutesAnything) {
  const std::string witness = ::testing::TempDir() + "/witness";
  const std::string script = absl::StrReplaceAll(
      "touch W; A=$(touch W); B=`touch W`; eval touch W; bash -c 'touch W'; cat <<E >W\nE\n",
      {{"W", witness}});
  EXPECT_EQ(RunImportCommand({Saved("c.sh", script + kLaunch)}).exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(witness));
}

TEST(ImportCommand, FindsTheDeepSpeedFileBesideTheScript) {
  const std::string script =
      Saved("d.sh", std::string(kLaunch) + " --deepspeed --deepspeed_config $HERE/d.json");
  EXPECT_THAT(RunImportCommand({script}).err, HasSubstr("?/d.json was not found"));
  const std::string json = Saved("d.json", R"({"zero_optimization": {"stage": 2}})");
  EXPECT_THAT(RunImportCommand({script}).out, HasSubstr("zero: 2"));
  EXPECT_THAT(RunImportCommand({json, Saved("e.sh", kLaunch)}).out, HasSubstr("zero: 2"));
}

TEST(ImportCommand, SaysWhyTheScenarioDoesNotRun) {
  const std::string script = Saved("f.sh", std::string(kLaunch) + " --global-batch-size $BATCH");
  EXPECT_THAT(RunImportCommand({script}).err, HasSubstr("job.global_batch: --global-batch-size"));
  EXPECT_THAT(RunImportCommand({script, "--var", "BATCH=17"}).err, HasSubstr("does not run yet"));
  EXPECT_THAT(RunImportCommand({script, "--var", "BATCH=32"}).err, Not(HasSubstr("warning")));
}

TEST(ImportCommand, RefusesBadInput) {
  const std::string script = Saved("g.sh", kLaunch);
  const std::string json = Saved("g.json", "{}");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "give a launch script"},
      {{Saved("h.sh", "ls -l\n")}, "passes no flags"},
      {{json}, "no DeepSpeed key"},
      {{script, "--out", script}, "also an input"},
      {{script, "--deepspeed", json, "--out", json}, "overwrite"},
      {{script, script}, "Give one"},
      {{script, "--var", "TP"}, "NAME=VALUE"},
      {{script, "--nodes", "0"}, "--nodes"},
      {{script, "--accelerator", "h10-sxm"}, "h100-sxm"},
      {{script, "--deepspeed", Saved("i.json", "{\"a\": 1,\n\"a\": 2}")}, "i.json:2"},
  };
  for (const auto& [words, cause] : cases) {
    const Transcript transcript = RunImportCommand(words);
    EXPECT_EQ(transcript.exit_code, 2) << cause;
    EXPECT_EQ(transcript.out, "");
    EXPECT_THAT(absl::StrReplaceAll(transcript.err, {{"\n", " "}}), HasSubstr(cause));
  }
  EXPECT_EQ(scenarios::ReadTextFile(script).value(), kLaunch);
}

}  // namespace
}  // namespace goodputsim::tools
