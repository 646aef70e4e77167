#include <gmock/gmock.h>

#include <sstream>
#include <string>

#include "absl/strings/str_split.h"
#include "tools/terminal/console.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

TEST(TextTable, AlignsByColumnsAndNotBytes) {
  TextTable table({"name", "time"}, "lr");
  table.Add({"é", "5 µs"});
  table.Add({"\x1b[2J", "1 s"});
  EXPECT_EQ(table.Render({}), "  name     time\n  é        5 µs\n  \\x1b[2J   1 s\n");
}

TEST(TextTable, WrapsToFitAndLosesNothing) {
  TextTable table;
  table.Add({std::string(150, 'a'), "b c " + std::string(150, 'd')});
  const std::string text = table.Render({});
  for (const absl::string_view line : absl::StrSplit(text, '\n')) EXPECT_LE(line.size(), 100U);
  EXPECT_EQ(std::ranges::count(text, 'a') + std::ranges::count(text, 'd'), 300);
}

TEST(Style, ColoursOnlyWhenAsked) {
  EXPECT_EQ(Style().Bold("a"), "a");
  EXPECT_EQ(Style{true}.Bold("a\r"), "\x1b[1ma\\x0d\x1b[0m");
  EXPECT_EQ(Wrap("aa bb cc\ndd", 2, 7), "  aa bb\n  cc\n  dd\n");
  EXPECT_EQ(Wrap("by +6.96 h.", 0, 9), "by\n+6.96 h.\n");
}

TEST(Console, ShowsProgressOnlyLateAndOnATerminal) {
  std::ostringstream out;
  std::ostringstream err;
  const auto start = Console::Clock::now();
  Console(out, err, {}).Progress("Step", 0.5, start + std::chrono::hours(1));
  Console console(out, err, {.progress_columns = 80});
  console.Progress("Step", 0, start);
  EXPECT_EQ(err.str(), "");
  console.Progress("Step", 0.75, start + std::chrono::seconds(90));
  console.Warn("Careful.");
  EXPECT_EQ(err.str(),
            "\rStep [###############.....] 75%, 30 s left\x1b[K\r\x1b[Kwarning: Careful.\n");
  EXPECT_EQ(out.str(), "");
}

TEST(Console, PulsesOnlyWhileNothingElseIsSaid) {
  std::ostringstream out;
  std::ostringstream err;
  Console console(out, err, {.progress_columns = 80});
  const auto later = Console::Clock::now() + std::chrono::hours(1);
  console.Pulse(later);
  EXPECT_TRUE(err.str().starts_with("\rWorking, 360")) << err.str();
  console.Progress("Step", 0.5, later);
  err.str("");
  console.Pulse(later);
  console.out() << "The answer";
  console.Pulse(later + std::chrono::hours(1));
  EXPECT_EQ(err.str(), "\r\x1b[K");
}

}  // namespace
}  // namespace goodputsim::tools
