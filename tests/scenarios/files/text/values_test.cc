#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "scenarios/files/text/csv_writer.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/timestamp.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::HasSubstr;

TEST(Quantity, ReadsEveryUnit) {
  const std::vector<std::tuple<const char*, schema::Unit, double>> cases = {
      {"1 GB", schema::BYTES, 1e9},
      {"1GiB", schema::BYTES, 1073741824},
      {"80 gb", schema::BYTES, 80e9},
      {"2 KiB", schema::BYTES, 2048},
      {"8B", schema::BYTES, 8},
      {"0", schema::BYTES, 0},
      {"400 Gb/s", schema::BANDWIDTH, 50e9},
      {"400Gbps", schema::BANDWIDTH, 50e9},
      {"400 gbps", schema::BANDWIDTH, 50e9},
      {"400 Gbit/s", schema::BANDWIDTH, 50e9},
      {"2 TB/s", schema::BANDWIDTH, 2e12},
      {"1 GiB/s", schema::BANDWIDTH, 1073741824},
      {"300 ns", schema::TIME, 3e-7},
      {"5 µs", schema::TIME, 5e-6},
      {"2 MIN", schema::TIME, 120},
      {"50,000.5 h", schema::TIME, 180001800},
      {"1,5 h", schema::TIME, 5400},
      {"50 000 hours", schema::TIME, 1.8e8},
      {"5 y", schema::TIME, 157680000},
      {"1e3 ms", schema::TIME, 1},
      {"1h30m", schema::TIME, 5400},
      {"1 day 2 hours 5 s", schema::TIME, 93605},
      {"26:30:00.5", schema::TIME, 95400.5},
      {"2-01:30:00", schema::TIME, 178200},
      {"2 days, 1:30:00", schema::TIME, 178200},
      {"15.6T", schema::COUNT, 15.6e12},
      {"405B", schema::COUNT, 405e9},
      {"16,384", schema::COUNT, 16384},
      {"16k", schema::COUNT, 16000},
      {"2%", schema::FRACTION, 0.02},
      {".25", schema::FRACTION, 0.25},
      {"700 W", schema::POWER, 700},
      {"989 TFLOP/s", schema::FLOP_RATE, 989e12},
      {"1.234,5", schema::PLAIN, 1234.5},
      {"1_000", schema::PLAIN, 1000}};
  for (const auto& [text, unit, value] : cases) {
    EXPECT_EQ(ParseQuantity(text, unit).value_or(-1), value) << text;
  }
}

TEST(Quantity, NamesTheCauseOfARefusal) {
  const std::vector<std::tuple<const char*, schema::Unit, const char*>> cases = {
      {"400", schema::BANDWIDTH, "400 needs a unit, such as 400 Gb/s or 400 GB/s."},
      {"400 gb/s", schema::BANDWIDTH, "Write 400 Gb/s for bits or 400 GB/s for bytes."},
      {"400 GBPS", schema::BANDWIDTH, "ambiguous"},
      {"400 GB", schema::BANDWIDTH, "does not fit"},
      {"80 Gb", schema::BYTES, "ambiguous"},
      {"1,500 ms", schema::TIME, "Write 1.500 or 1500."},
      {"5 m", schema::TIME, "5 min"},
      {"30min1h", schema::TIME, "does not fit"},
      {"1h30", schema::TIME, "does not fit"},
      {"1:75:00", schema::TIME, "does not fit"},
      {"1:30", schema::TIME, "ambiguous"},
      {"5 mW", schema::POWER, "does not fit"},
      {"nan", schema::PLAIN, "not a number"},
      {"1.2.3", schema::PLAIN, "not a number"},
      {"inf s", schema::TIME, "does not start with a number"},
      {"1e999", schema::PLAIN, "too large"},
      {"1e305 y", schema::TIME, "too large"}};
  for (const auto& [text, unit, cause] : cases) {
    EXPECT_THAT(ParseQuantity(text, unit).status().ToString(), HasSubstr(cause)) << text;
  }
}

TEST(Quantity, IsWrittenNaturally) {
  EXPECT_EQ(WriteQuantity(5400, schema::TIME), "90 min");
  EXPECT_EQ(WriteQuantity(3e-7, schema::TIME), "300 ns");
  EXPECT_EQ(WriteQuantity(1e6, schema::TIME), "1000000 s");
  EXPECT_EQ(WriteQuantity(0, schema::TIME), "0 s");
  EXPECT_EQ(WriteQuantity(80 * 0x1p30, schema::BYTES), "80 GiB");
  EXPECT_EQ(WriteQuantity(450e9, schema::BANDWIDTH), "450 GB/s");
  EXPECT_EQ(WriteQuantity(15.6e12, schema::COUNT), "15.6T");
  EXPECT_EQ(WriteQuantity(0.02, schema::FRACTION), "2%");
}

TEST(Quantity, ReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto unit = static_cast<schema::Unit>(i % schema::Unit_ARRAYSIZE);
    const auto digits = static_cast<double>(random() >> (random() % 64));
    const double value = digits * std::pow(10.0, static_cast<int>(random() % 40) - 25);
    ASSERT_EQ(ParseQuantity(WriteQuantity(value, unit), unit).value_or(-1), value)
        << WriteQuantity(value, unit);
  }
}

TEST(Integer, KeepsAll64Bits) {
  EXPECT_EQ(*ParseInteger("9223372036854775807"), INT64_MAX);
  EXPECT_EQ(*ParseInteger("1e6"), 1'000'000);
  EXPECT_EQ(*ParseInteger("16.384", DecimalMark::kComma), 16'384);
  EXPECT_FALSE(ParseInteger("9223372036854775808").ok());
  EXPECT_FALSE(ParseInteger("2.5").ok());
  EXPECT_THAT(ParseNumber("3:1").status().ToString(), ::testing::HasSubstr("the ratio as 3."));
  EXPECT_THAT(ParseInteger("8x4").status().ToString(), ::testing::HasSubstr("a list: [8, 4]."));
}

TEST(Timestamp, AllSpellingsAgree) {
  // date -u -d '2025-02-23 16:24:18' +%s
  constexpr int64_t kMicroseconds = 1'740'327'858'000'000;
  for (const char* text :
       {"2025-02-23T16:24:18Z", "2025-02-23 16:24:18", "2025/2/23 16:24:18.000",
        "2025-02-23T17:24:18,000000+01:00", "2025-02-23 08:24:18 -0800", "23.02.2025 16:24:18",
        "23/02/2025 16:24:18", "2/23/25 4:24:18 PM", "[Sun Feb 23 16:24:18 2025]",
        "Sun, 23 Feb 2025 16:24:18 GMT", "February 23rd, 2025 at 4:24:18 pm", "23-FEB-25 16:24:18",
        "20250223T162418Z", "Sun Feb 23 17:24:18 CET 2025", "16:24:18 2025-02-23"}) {
    EXPECT_EQ(ParseTimestamp(text).value_or(Timestamp()).microseconds, kMicroseconds) << text;
    EXPECT_TRUE(LooksLikeDate(text)) << text;
  }
  EXPECT_EQ(ParseTimestamp("Feb 23 16:24:18", DateOrder::kUnknown, 2025)->microseconds,
            kMicroseconds);
}

TEST(Timestamp, RefusesWhatIsAmbiguousOrImpossible) {
  EXPECT_THAT(ParseTimestamp("03/04/2025").status().ToString(), HasSubstr("ambiguous"));
  EXPECT_EQ(*ParseTimestamp("03/04/2025", DateOrder::kDayFirst), *ParseTimestamp("2025-04-03"));
  EXPECT_EQ(*ParseTimestamp("03/04/2025", DateOrder::kMonthFirst), *ParseTimestamp("2025-03-04"));
  for (const char* text :
       {"2025-02-29", "2025-13-01", "2025-01-01 25:00", "2025-257-01", "Feb 3"}) {
    EXPECT_FALSE(ParseTimestamp(text).ok()) << text;
  }
  for (const char* text : {"2500 s", "12", "1.5", "1e-3", "", "20250223", "1.234.567,5", "3 d"}) {
    EXPECT_FALSE(LooksLikeDate(text)) << text;
  }
}

TEST(Spelling, SuggestsOnlyWhatIsClose) {
  EXPECT_EQ(DidYouMean("bandwith", {"latency", "bandwidth"}), " Did you mean bandwidth?");
  EXPECT_EQ(DidYouMean("h100", {"h200", "h100-sxm"}), " Did you mean h100-sxm?");
  EXPECT_EQ(SuggestOrList("colour", {"ring", "tree"}), " Use one of: ring, tree.");
  EXPECT_EQ(NormaliseName(" Time (s) "), "time_s");
}

TEST(CsvRow, TextNeverBecomesAFormula) {
  EXPECT_EQ(CsvRow({"=1+1", " @a", "-1.5e-3", "-x", "a,\"b\"", "a;=1"}),
            "'=1+1,' @a,-1.5e-3,'-x,\"a,\"\"b\"\"\",\"a;=1\"\n");
}

}  // namespace
}  // namespace goodputsim::scenarios
