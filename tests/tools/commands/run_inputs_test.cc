// `run` on files that are not on the disk, as a web page would supply them.
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "scenarios/files/text/text_file.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::tools {
namespace {

using scenarios::FileKind;

class CountedFiles final : public scenarios::FileSource {
 public:
  FileKind KindOf(const std::string& path) const override {
    return texts.contains(path) ? FileKind::kFile : FileKind::kMissing;
  }
  int64_t SizeOf(const std::string& path) const override { return std::ssize(texts.at(path)); }
  std::vector<std::string> List(const std::string& folder) const override {
    std::vector<std::string> names;
    for (const auto& [path, text] : texts) {
      if (absl::StartsWith(path, folder + "/")) names.push_back(path.substr(folder.size() + 1));
    }
    return names;
  }
  absl::StatusOr<std::string> Read(const std::string& path, int64_t /*max_bytes*/) const override {
    ++reads[path];
    return texts.at(path);
  }

  std::map<std::string, std::string> texts = {
      {"/supplied/topology.conf", "SwitchName=s0 Nodes=gpu[0-3]\n"},
      {"/supplied/failures.csv",
       "time,node,component,effect,slowdown,duration\n10 s,gpu1,nic,slow,2,20 s\n50 "
       "s,gpu2,node,crash,,5 s\n"},
      {"/supplied/base.yaml", R"(
cluster: {accelerator: h100-sxm, accelerators_per_node: 1, fabric: {kind: slurm, file: topology.conf}}
conditions: {jitter: 1%, sampled_steps: 2, links: [{link: gpu0/nic0, slowdown: 2}]}
failures: {trace: failures.csv}
checkpoint: {interval: 20 s, write_time: 1 s}
policies: [{name: rarely, checkpoint: {interval: 60 s, write_time: 1 s}}])"}};
  mutable std::map<std::string, int> reads;
};

void ExpectEachIsReadOnce(const CountedFiles& files) {
  const std::string out = testing::TempDir() + "/drawn";
  const scenarios::UseFiles use(files);
  const Transcript run =
      DispatchCaptured(AllCommands(), {"run", "/supplied/design.yaml", "--threads", "1", "--report",
                                       out + ".html", "--trace", out + ".json"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  for (const auto& [path, text] : files.texts) EXPECT_EQ(files.reads[path], 1) << path;
}

TEST(RunInputs, AModelATopologyAndAFailureTraceAreEachReadOnce) {
  CountedFiles files;
  files.texts["/supplied/config.json"] = R"({"model_type": "llama", "hidden_size": 1024,
      "intermediate_size": 4096, "num_hidden_layers": 2, "num_attention_heads": 8,
      "vocab_size": 1000})";
  files.texts["/supplied/design.yaml"] =
      "extends: base.yaml\njob: {model: config.json, duration: 100 s}";
  ExpectEachIsReadOnce(files);
}

TEST(RunInputs, EachFileOfAChakraTraceIsReadOnce) {
  const std::string folder = testing::TempDir() + "/exported";
  std::filesystem::create_directory(folder);
  CountedFiles files;
  files.texts["/supplied/design.yaml"] =
      "extends: base.yaml\njob: {synthetic: {forward: 1 s, gradient: 1 GB}}";
  {
    const scenarios::UseFiles use(files);
    ASSERT_EQ(DispatchCaptured(AllCommands(),
                               {"run", "/supplied/design.yaml", "--chakra-out", folder + "/job"})
                  .exit_code,
              0);
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files.texts["/supplied/" + entry.path().filename().string()] =
        scenarios::Files().Read(entry.path(), scenarios::kMaxFileBytes).value();
  }
  // A name that ends in .gz is looked into beforehand, for its size. Its bytes say what it holds.
  auto renamed = files.texts.extract("/supplied/job.3.et");
  ASSERT_FALSE(renamed.empty());
  files.texts["/supplied/job.3.et.gz"] = renamed.mapped();
  files.texts["/supplied/design.yaml"] = "extends: base.yaml\njob: {chakra: job, duration: 100 s}";
  files.reads.clear();
  ExpectEachIsReadOnce(files);
}

}  // namespace
}  // namespace goodputsim::tools
