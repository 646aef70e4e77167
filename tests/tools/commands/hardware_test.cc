// The accelerators that no measurement covers, and names that are near a preset's.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/load.h"
#include "scenarios/files/preset_names.h"
#include "scenarios/files/text/node.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"

namespace goodputsim::tools {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

struct UnvalidatedPart {
  std::string name;
  std::string lender;
  double bf16_tflops;
  double fp8_tflops;
  double terabytes_per_s;
  double watts;
};

std::vector<UnvalidatedPart> PublishedParts() {
  return {{"b300", "b200", 2250, 4500, 8, 1100},      {"gb300", "gb200", 2500, 5000, 8, 1400},
          {"mi325x", "mi300x", 1307, 2610, 6, 1000},  {"mi355x", "mi300x", 2500, 5000, 8, 1400},
          {"h20", "a100-80gb", 148, 296, 4, 400},     {"h100-pcie", "h100-sxm", 756, 1513, 2, 350},
          {"l40s", "a100-80gb", 362, 733, 0.864, 350}};
}

std::string FileHolding(const std::string& name, const std::string& text) {
  const std::string path = testing::TempDir() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

std::string SmallJobOn(const std::string& part) {
  return FileHolding(part + ".yaml",
                     "cluster: {accelerator: " + part +
                         ", accelerators: 2}\n"
                         "job: {model: {layers: 2, hidden: 1024, heads: 2, vocab: 1024}, "
                         "sequence_length: 256, global_batch: 4}\n");
}

// Both streams, as one line.
std::string AllSaidBy(const std::vector<std::string>& words) {
  const Transcript said = DispatchCaptured(AllCommands(), words);
  EXPECT_EQ(said.exit_code, 0) << said.err;
  return absl::StrJoin(
      absl::StrSplit(said.out + said.err, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

TEST(UnvalidatedParts, HaveTheirOwnFiguresAndTheLendersConstants) {
  for (const UnvalidatedPart& part : PublishedParts()) {
    SCOPED_TRACE(part.name);
    const auto own = scenarios::ParseSection<schema::Accelerator>(part.name, "accelerator").value();
    const auto lender =
        scenarios::ParseSection<schema::Accelerator>(part.lender, "accelerator").value();
    EXPECT_DOUBLE_EQ(own.peak_flops().bf16(), part.bf16_tflops * 1e12);
    EXPECT_DOUBLE_EQ(own.peak_flops().fp8(), part.fp8_tflops * 1e12);
    EXPECT_DOUBLE_EQ(own.memory_bandwidth(), part.terabytes_per_s * 1e12);
    EXPECT_EQ(own.power(), part.watts);
    EXPECT_EQ(own.kernels().matmul_efficiency(), lender.kernels().matmul_efficiency());
    EXPECT_EQ(own.kernels().step_speed(), lender.kernels().step_speed());
  }
}

TEST(UnvalidatedParts, EveryResultSaysSo) {
  for (const UnvalidatedPart& part : PublishedParts()) {
    const std::string file = SmallJobOn(part.name);
    for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
             {"run", file},
             {"plan", file},
             {"compare", file, SmallJobOn("h200")},
             {"collective", file, "--op", "all_reduce", "--size", "1GB"},
             {"sweep", file, "--vary",
              "cluster.accelerator=b300,gb300,mi325x,mi355x,h20,h100-pcie,l40s"}}) {
      EXPECT_THAT(AllSaidBy(words), AllOf(HasSubstr(part.name + " is unvalidated"),
                                          HasSubstr("constants of " + part.lender)))
          << words[0];
    }
    EXPECT_THAT(AllSaidBy({"list", "accelerator"}),
                HasSubstr("Unvalidated: kernels of " + part.lender));
    EXPECT_THAT(AllSaidBy({"show", part.name}), HasSubstr("borrows_from: " + part.lender));
  }
  EXPECT_THAT(AllSaidBy({"run", SmallJobOn("h200")}), Not(HasSubstr("unvalidated")));
}

TEST(UnvalidatedParts, TheErrorBandHoldsTheBorrowedError) {
  const scenarios::Node result =
      scenarios::ParseJson(
          DispatchCaptured(AllCommands(), {"run", SmallJobOn("h100-pcie"), "--json"}).out, "result")
          .value();
  const scenarios::Node& step = *result.Find("step");
  const double time_s = std::stod(step.Find("time_s")->text);
  EXPECT_LT(std::stod(step.Find("error_band")->Find("low_s")->text), time_s / 1.35);
  EXPECT_GT(std::stod(step.Find("error_band")->Find("high_s")->text), time_s * 1.35);
}

TEST(UnvalidatedParts, CalibrationLiftsTheMarkFromThatPartOnly) {
  const std::string out = testing::TempDir() + "/site.yaml";
  AllSaidBy({"calibrate", SmallJobOn("h20"), FileHolding("steps.csv", "step_time_s\n0.03\n"),
             "--out", out});
  const std::string job = FileHolding(
      "calibrated.yaml",
      "extends: site.yaml\njob: {model: {layers: 2, hidden: 1024, heads: 2, vocab: 1024}, "
      "sequence_length: 256, global_batch: 4}\n");
  EXPECT_THAT(AllSaidBy({"run", job}), Not(HasSubstr("unvalidated")));
  EXPECT_EQ(scenarios::BorrowedError(scenarios::LoadScenario(job).value().value), 0);
  EXPECT_DOUBLE_EQ(
      scenarios::BorrowedError(scenarios::LoadScenario(SmallJobOn("h20")).value().value),
      std::log(1.35));
  EXPECT_THAT(AllSaidBy({"run", job, "--set", "cluster.accelerator=l40s"}),
              HasSubstr("l40s is unvalidated"));

  std::vector<std::string> collective = {"collective", job, "--op", "all_reduce", "--size", "1GB"};
  EXPECT_THAT(AllSaidBy(collective), HasSubstr("h20 is unvalidated"));
  collective.insert(collective.end(), {"--set", "cluster.collective_library.simple.setup=9us"});
  EXPECT_THAT(AllSaidBy(collective), HasSubstr("h20 is unvalidated"));
}

TEST(UnvalidatedParts, OnlyCollectivesMeasuredOnThePartLiftItsMark) {
  const std::string out = testing::TempDir() + "/links.yaml";
  const auto calibrate = [&](const std::string& device) {
    std::string log;
    for (const char* rank : {"0", "1"})
      log += std::string("# Rank ") + rank + " Pid 7 on a device 0 [0x10] " + device + "\n";
    log += "1000000000 250000000 float sum -1 5000.0 200.00 200.00 0 5000.0 200.00 200.00 0\n";
    return AllSaidBy({"calibrate", SmallJobOn("h20"), FileHolding("a.log", log), "--out", out});
  };
  std::vector<std::string> collective = {"collective", out, "--op", "all_reduce", "--size", "1GB"};
  EXPECT_THAT(calibrate("NVIDIA H200"), HasSubstr("ran on nvidia h200"));
  EXPECT_THAT(AllSaidBy(collective), HasSubstr("h20 is unvalidated"));
  EXPECT_THAT(calibrate("NVIDIA H20"), Not(HasSubstr("ran on")));
  EXPECT_THAT(AllSaidBy(collective), Not(HasSubstr("unvalidated")));
  collective.insert(collective.end(), {"--set", "cluster.accelerator=l40s"});
  EXPECT_THAT(AllSaidBy(collective), HasSubstr("l40s is unvalidated"));
}

TEST(UnvalidatedParts, ComeInTheirOwnNodes) {
  EXPECT_THAT(AllSaidBy({"topology", SmallJobOn("gb300"), "--set", "cluster.nodes=36"}),
              AllOf(HasSubstr("144 accelerators in 36 nodes"), HasSubstr("2 domains"),
                    HasSubstr("taken to hold 4")));
  // A pair has one link of the mesh, or PCIe. At wire speed each sends the whole size.
  for (const auto& [part, rate] : {std::pair("mi325x", "64"), std::pair("mi355x", "76.5"),
                                   std::pair("h100-pcie", "50"), std::pair("l40s", "25")}) {
    EXPECT_THAT(AllSaidBy({"collective", SmallJobOn(part), "--op", "all_reduce", "--size", "100GB",
                           "--ranks", "2", "--set", "cluster.nodes=1", "--set",
                           "cluster.collective_library=ideal"}),
                testing::ContainsRegex(std::string(rate) + "(\\.0)? GB/s"))
        << part;
  }
}

TEST(PartNames, NoNeighbourIsSuggested) {
  for (const char* other : {"h100-nvl", "H200 NVL", "gh200", "l40", "a10", "a800", "a100-pcie",
                            "b100", "mi350x", "mi300a", "v100-16gb", "h20-141gb"}) {
    EXPECT_THAT(scenarios::SuggestPreset("accelerator", other), Not(HasSubstr("Did you mean")))
        << other;
    EXPECT_THAT(DispatchCaptured(AllCommands(), {"check", SmallJobOn(other)}).err,
                HasSubstr("The presets are"))
        << other;
    EXPECT_THAT(DispatchCaptured(AllCommands(), {"show", other}).err,
                Not(HasSubstr("Did you mean")))
        << other;
  }
  for (const auto& [typed, meant] :
       {std::pair("h100", "h100-pcie or h100-sxm"), std::pair("NVIDIA H100 PCIe", "h100-pcie"),
        std::pair("H100-SXM5-80GB", "h100-sxm"), std::pair("NVIDIA A100-SXM4-40GB", "a100-40gb"),
        std::pair("h100sxm", "h100-sxm"), std::pair("NVIDIA H20", "h20")}) {
    EXPECT_EQ(scenarios::SuggestPreset("accelerator", typed),
              std::string(" Did you mean ") + meant + "?");
  }
}

TEST(PartNames, ANameAloneIsNoPart) {
  const std::string file = SmallJobOn("h200");
  EXPECT_THAT(AllSaidBy({"run", file, "--set", "cluster.accelerator.name=B300"}),
              HasSubstr("named B300, but has the figures of h200"));
  EXPECT_THAT(AllSaidBy({"run", file, "--set", "cluster.accelerator.name=gh200"}),
              HasSubstr("gh200 has no default price"));
}

}  // namespace
}  // namespace goodputsim::tools
