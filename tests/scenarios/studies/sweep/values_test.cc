#include "scenarios/studies/sweep/values.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/studies/sweep/points.h"

namespace goodputsim::scenarios {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> ValuesFor(const std::string& path, const std::string& list) {
  return ParseValues(path, list).value();
}

TEST(Values, CommasSplitOnlyOutsideBracketsAndQuotes) {
  EXPECT_THAT(ValuesFor("name", "a, [1,2],{x: 1, y: 2},\"b,c\",it's,../d"),
              ElementsAre("a", "[1,2]", "{x: 1, y: 2}", "\"b,c\"", "it's", "../d"));
}

TEST(Values, RangesDoubleAddOrMultiplyAndIncludeBothEnds) {
  EXPECT_THAT(ValuesFor("cluster.nodes", "128..600"), ElementsAre("128", "256", "512", "600"));
  EXPECT_THAT(ValuesFor("recovery.spare_nodes", "0..4,null"),
              ElementsAre("0", "1", "2", "4", "null"));
  EXPECT_THAT(ValuesFor("cluster.accelerators", "1k..100k:x10"),
              ElementsAre("1000", "10000", "100000"));
  EXPECT_THAT(ValuesFor("seed", "1..3:1"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(ValuesFor("checkpoint.interval", "10 min..30min:10 min,daly"),
              ElementsAre("10 min", "20 min", "30 min", "daly"));
  EXPECT_THAT(ValuesFor("cost.electricity_price", "0.1..0.4:0.1"),
              ElementsAre("0.1", "0.2", "0.3", "0.4"));
  EXPECT_THAT(ValuesFor("failures.sources[0].mttf", "1 h..4 h"), ElementsAre("1 h", "2 h", "4 h"));
}

TEST(Values, BadListsSayWhatToWrite) {
  for (const auto& [path, list, remedy] : {
           std::tuple("cluster.nodes", "1,,2", "missing"),
           std::tuple("cluster.nodes", "512,1,024", "Write 1024"),
           std::tuple("cluster.nodes", "8..2", "backwards"),
           std::tuple("cluster.nodes", "1..8:0", "above 0"),
           std::tuple("cluster.nodes", "1..8:x1", "above 1"),
           std::tuple("recovery.restart", "0..1 h", "Give a step"),
           std::tuple("recovery.restart", "1..8", "unit"),
       }) {
    EXPECT_THAT(std::string(ParseValues(path, list).status().message()), HasSubstr(remedy)) << list;
  }
}

TEST(Shard, CountsFromOne) {
  EXPECT_TRUE(Shard::Parse("1/3")->Holds(0));
  EXPECT_TRUE(Shard::Parse("3/3")->Holds(5));
  for (const char* text : {"0/3", "4/3", "1", "1/0", "a/b", "1/2/3"}) {
    EXPECT_FALSE(Shard::Parse(text).ok()) << text;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
