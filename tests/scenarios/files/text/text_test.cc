#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/table.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::scenarios {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

MATCHER_P(FailsWith, text, "") {
  *result_listener << arg.status();
  return absl::IsInvalidArgument(arg.status()) &&
         arg.status().message().find(text) != absl::string_view::npos;
}

absl::StatusOr<Table> TraceTable(absl::string_view text) {
  return Table::Parse(text, "t.csv", {"time", "node"});
}

TEST(DecodeText, AllEncodingsAgree) {
  for (const std::string& bytes :
       {"é: 1\n"s, "\xEF\xBB\xBFé: 1\r\n"s, "é: 1\r"s, "é: 1\r\r\n"s, "\xE9: 1\n"s,
        "\xFF\xFE\xE9\0:\0 \0\x31\0\n\0"s, "\xFE\xFF\0\xE9\0:\0 \0\x31\0\n"s,
        "\xE9\0:\0 \0\x31\0\r\0\n\0"s}) {
    EXPECT_EQ(DecodeText(bytes, "f").value_or(""), "é: 1\n");
  }
  EXPECT_EQ(*DecodeText("\xFF\xFE\x3D\xD8\x00\xDE"s, "f"), "😀");
  EXPECT_THAT(DecodeText("abcdef\nab\0\0cd"s, "f"), FailsWith("f:2: a zero byte"));
  EXPECT_THAT(DecodeText("PK\x03\x04", "f"), FailsWith("Save it as CSV"));
}

TEST(DecodeText, DropsWhatCopyingAdds) {
  EXPECT_EQ(*DecodeText("a:\u00A01 à", "f"), "a: 1 à");
  EXPECT_EQ(*DecodeText("\x1B[1;32mMar\x1B[m\x1B[K 4 \x1B[2", "f"), "Mar 4 \x1B[2");
  EXPECT_EQ(*DecodeText("\n```yaml\na: 1\n```\n\n", "f"), "\n\na: 1\n");
  for (const char* text : {"```", "\n```\n", "```\na\n```\nb", "a: |\n```\nb\n```"}) {
    EXPECT_EQ(*DecodeText(text, "f"), text);
  }
}

TEST(Files, AreWrittenWholeAndReadWithinALimit) {
  const std::string folder = ::testing::TempDir() + "whole";
  std::filesystem::create_directories(folder);
  const std::string path = folder + "/a.txt";
  ASSERT_TRUE(CheckWritable(path).ok());
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  ASSERT_TRUE(WriteWholeFile(path, "a longer text").ok());
  ASSERT_TRUE(WriteWholeFile(path, "12345").ok());
  EXPECT_EQ(*ReadTextFile(path, 5), "12345");
  EXPECT_THAT(ReadTextFile(path, 4), FailsWith("larger than the limit"));
  EXPECT_THAT(ReadTextFile("/dev/zero", 1 << 20), FailsWith("larger than the limit"));
  EXPECT_THAT(ReadTextFile(folder), FailsWith("is a folder"));
  EXPECT_TRUE(absl::IsInvalidArgument(CheckWritable(folder + "/missing/a.txt")));
  EXPECT_TRUE(absl::IsInvalidArgument(CheckWritable(folder)));
}

TEST(Files, AbandoningLeavesOnlyWhatIsFinished) {
  const std::string folder = ::testing::TempDir() + "abandoned";
  std::filesystem::create_directories(folder);
  const auto interrupted = [&] {
    const TemporaryPath staging(folder, ".staging");
    std::filesystem::create_directory(staging.path);
    const bool written =
        WriteWholeFile(staging.path / "a", "a").ok() && WriteWholeFile(folder + "/b", "b").ok();
    AbandonOutput();
    std::_Exit(written ? 0 : 1);
  };
  EXPECT_EXIT(interrupted(), ::testing::ExitedWithCode(0), "");
  EXPECT_TRUE(std::filesystem::remove(folder + "/b"));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST(Table, AllLayoutsAgree) {
  for (const char* text :
       {"time,node,cause\n1.5,7,\"a, \"\"b\"\"\"\n", " Time ;NODE;Cause\n1,5;7;a, \"b\"",
        "sep=;\ntime;node;cause;;\n;;;\n\"1,5\";7;a, \"b\";;\n\n",
        "Faults by time, node\n\ntime\tnode\tcause\n# a note\n1.5\t7\ta, \"b\"\ntime\tnode\tcause",
        "Time\nExported today\ncause,node,time\n\"a, \"\"b\"\"\", 7 , \"1,5\"\n",
        "| time | node | cause |\n|---|---|---|\n| 1.5 | 7 | a, \"b\" |\n"}) {
    const absl::StatusOr<Table> table = TraceTable(text);
    ASSERT_TRUE(table.ok()) << table.status();
    ASSERT_EQ(table->rows(), 1U) << text;
    EXPECT_EQ(*table->Number(0, *table->Require("time")), 1.5) << text;
    EXPECT_EQ(*table->Integer(0, *table->Require("node")), 7) << text;
    EXPECT_EQ(table->cell(0, *table->Require("cause")), "a, \"b\"") << text;
  }
}

TEST(Table, SkipsATotalAndTakesTheHeadingsUnitInCells) {
  const Table table = *TraceTable("node,time_s\ntotal,1.5 s\nb,2 ms\nTotal:,1.502\n,\n");
  ASSERT_EQ(table.rows(), 2U);
  EXPECT_EQ(*table.Number(0, 1), 1.5);
  EXPECT_THAT(table.Number(1, 1), FailsWith("2 ms is not a number"));
}

TEST(Table, OneClearCellSettlesTheRest) {
  EXPECT_EQ(*TraceTable("time;node\n1,234;1\n2,5;1")->Number(0, 0), 1.234);
  EXPECT_EQ(*TraceTable("time;node\n1.234;1\n2,5;1")->Number(0, 0), 1234);
  EXPECT_EQ(*TraceTable("time;node\n1,234;1\n2.5;1")->Number(0, 0), 1234);
  EXPECT_THAT(TraceTable("time;node\n1,234;1")->Number(0, 0), FailsWith("t.csv:2: time: 1,234 is"));
  EXPECT_EQ(*TraceTable("time\n03/04/2025\n25/04/2025")->Time(0, 0), *ParseTimestamp("2025-04-03"));
  EXPECT_THAT(TraceTable("time\n03/04/2025")->Time(0, 0), FailsWith("ambiguous"));
  EXPECT_THAT(TraceTable("time\n25/04/2025\n04/26/2025")->Time(1, 0), FailsWith("another order"));
}

TEST(Table, FreeTextDoesNotSettleTheDecimalMark) {
  EXPECT_EQ(*TraceTable("time;cause\n1.234;1,2 and 3 failed")->Number(0, 0), 1.234);
  EXPECT_EQ(*TraceTable("time,node\n1.234,\"1,2\"")->Number(0, 0), 1.234);
}

TEST(Table, ErrorsNameTheLine) {
  EXPECT_THAT(TraceTable("\ntime,Time\n"), FailsWith("t.csv:2: the column time appears twice"));
  EXPECT_THAT(TraceTable("time,node\n\"a\nb\",1\n1,2,3\n"), FailsWith("t.csv:4: the row has 3"));
  EXPECT_THAT(TraceTable("time,node\n1,\"2\n3,4\n"), FailsWith("t.csv:2: a quote opens"));
  EXPECT_THAT(TraceTable("1,2\n"), FailsWith("found no header"));
  EXPECT_THAT(TraceTable(""), FailsWith("empty"));
  EXPECT_THAT(TraceTable("time,nodr\n")->RefuseUnknownColumns({"time", "node"}).ToString(),
              ::testing::HasSubstr("Did you mean node?"));
}

TEST(Table, RefusesTooManyCellsUnread) {
  std::string text = "time";
  for (int column = 1; column < kMaxTableColumns; ++column) absl::StrAppend(&text, ",c", column);
  EXPECT_THAT(TraceTable(text + ",more"), FailsWith("more than 1000 columns"));
  for (int row = 0; row <= kMaxTableCells / kMaxTableColumns; ++row) text += "\n1";
  EXPECT_THAT(TraceTable(text), FailsWith("t.csv:1: the table has more than 100,000,000 cells"));
}

TEST(Json, CountsValuesAndNotCommasInText) {
  EXPECT_TRUE(ParseJson(R"(["a,b,c,d\",e,f,g,h", 1])", "c", 3).ok());
  EXPECT_THAT(ParseJson("[1, 2, 3]", "c", 3), FailsWith("limit of 3 values"));
  EXPECT_THAT(ParseJson("[1,\n2, 3, 4, 5, oops", "c", 3), FailsWith("c:2: the file holds more"));
}

TEST(Json, KeepsLinesAndSpellings) {
  const auto root = ParseJson("{\n\"a\": 1.50\n,\"b\": [true,\n NaN, \"NaN\\\"\"]}", "c.json");
  ASSERT_TRUE(root.ok()) << root.status();
  EXPECT_EQ(root->Find("A")->text, "1.50");
  EXPECT_EQ(root->Find("a")->line, 2);
  EXPECT_EQ(root->Find("b")->children[1].line, 4);
  EXPECT_EQ(root->Find("b")->children[2].text, "NaN\"");
  EXPECT_THAT(ParseJson("{\"a\": 1,\n\"a\": 2}", "c"), FailsWith("c:2: duplicate key a"));
  EXPECT_THAT(ParseJson("{\"a\": 1\n\"b\": 2}", "c"), FailsWith("c:2: not valid JSON"));
  EXPECT_THAT(ParseJson(std::string(100'000, '['), "c"), FailsWith("nested deeper"));
}

TEST(Yaml, ExpandsAliasesAndMerges) {
  const auto root = ParseYaml("a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}\n---\n", "y");
  ASSERT_TRUE(root.ok()) << root.status();
  EXPECT_EQ(root->Find("d")->Find("b")->text, "1");
  EXPECT_EQ(root->Find("d")->Find("c")->text, "3");
}

TEST(Yaml, RefusesWhatWouldLoseInputOrRunAway) {
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppend(&doubling, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  EXPECT_THAT(ParseYaml(doubling, "y"), FailsWith("more than the limit"));
  EXPECT_THAT(ParseYaml("a: &x [*x]", "y"), FailsWith("alias *x"));
  EXPECT_THAT(ParseYaml(std::string(100'000, '['), "y"), FailsWith("nested deeper"));
  EXPECT_THAT(ParseYaml("a:\n  b: 1\n  b: 2", "y"), FailsWith("y:3: duplicate key a.b"));
  EXPECT_THAT(ParseYaml("a: 1\n---\na: 2", "y"), FailsWith("y:3: a second YAML document"));
  EXPECT_THAT(ParseYaml("a:\u00A01\nb: 2", "y"), FailsWith("no-break spaces"));
  EXPECT_THAT(ParseYaml("a:\n\tb: 1", "y"), FailsWith("spaces, not tabs"));
  EXPECT_THAT(ParseYaml("# a\nMy design\n\nb: 1", "y"), FailsWith("If it is a title"));
}

TEST(Yaml, RefusesACommaThatMayStandWithinANumberOfAList) {
  EXPECT_THAT(ParseYaml("a: [10 min, 1,5 h]", "y"), FailsWith("y:1: 1,5 h is ambiguous"));
  EXPECT_THAT(ParseYaml("a: [1,5, 2]", "y"), FailsWith("1,5 is ambiguous"));
  EXPECT_THAT(ParseYaml("a: [512,1,024]", "y"), FailsWith("512,1,024 is ambiguous"));
  for (const char* text : {"[1,2]", "[ 1,0 ]", "[8,8,8, 7,7,7]", "[[1,2], [3,4]]", "[a,b, c]",
                           "{a: 1,2: 3, b: [4,5]}", "- 1\n- 2\n- [3,4]"}) {
    EXPECT_TRUE(ParseYaml(text, "y").ok()) << text;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
