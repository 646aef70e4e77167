#include "tools/commands/slurm.h"

#include <gmock/gmock.h>

namespace goodputsim::tools {
namespace {

using testing::ElementsAre;

TEST(Sbatch, OptionsBecomeArgumentsWithoutAShell) {
  EXPECT_THAT(
      SplitSbatchOptions({"-p cpu --time=10", "--comment=a b; $(c)", "--exclusive"}).value(),
      ElementsAre("-p", "cpu", "--time=10", "--comment=a b; $(c)", "--exclusive"));
  for (const char* text : {"cpu", "", "--array=1-3", "-p cpu -a1", "--wrap ls"}) {
    EXPECT_FALSE(SplitSbatchOptions({text}).ok()) << text;
  }
  EXPECT_EQ(FormatRanges({1, 2, 3, 5, 7, 8}), "1-3,5,7-8");
}

}  // namespace
}  // namespace goodputsim::tools
