#include <gtest/gtest.h>

#include <boost/random/uniform_01.hpp>

#include "sim/base/format.h"
#include "sim/base/random.h"
#include "sim/base/status.h"
#include "sim/base/units.h"

namespace goodputsim {
namespace {

TEST(Units, DecimalAndBinarySizesDiffer) {
  EXPECT_EQ(TimeToSend(Bytes(1'000'000'000), Bandwidth(1e9)).ticks(), 1'000'000'000'000);
  EXPECT_EQ(TimeToSend(Bytes(1 << 30), Bandwidth(1e9)).ticks(), 1'073'741'824'000);
}

TEST(Units, OverflowSaturates) {
  const Duration month = Duration::Seconds(30 * 86400);
  EXPECT_FALSE(month.never());
  EXPECT_TRUE((month + month).never());
  EXPECT_TRUE(month.Times(int64_t{1} << 40).never());
  EXPECT_TRUE(Duration::Seconds(NAN).never());
  EXPECT_EQ(RunDuration::Seconds(365 * 86400).ticks(), 31'536'000'000'000'000);
}

TEST(Format, UsesUnitsThatAPersonWouldSay) {
  EXPECT_EQ(FormatSeconds(6.4213), "6.42 s");
  EXPECT_EQ(FormatSeconds(0.99999), "1.00 s");
  EXPECT_EQ(FormatSeconds(71.3 * 86400), "71.3 days");
  EXPECT_EQ(FormatCount(-1234567), "-1,234,567");
  EXPECT_EQ(FormatBytes(512), "512 B");
  EXPECT_EQ(FormatBinaryBytes(80 * 0x1p30), "80.0 GiB");
  EXPECT_EQ(FormatLargeCount(15.6e12), "15.6T");
}

TEST(Status, CarriesTheKey) {
  const absl::Status status = BadInput("job.tokens", "needs ", 2);
  EXPECT_EQ(KeyOf(status), "job.tokens");
  EXPECT_EQ(status.message(), "needs 2");
}

TEST(Random, FirstDrawsOfNeighbouringStreamsAreUniform) {
  constexpr int kStreams = 20000;
  double sum = 0;
  for (int i = 0; i < kStreams; ++i) {
    RandomStream stream = MakeRandomStream(1, "test", i);
    sum += boost::random::uniform_01<double>()(stream);
  }
  EXPECT_NEAR(sum / kStreams, 0.5, 4 / std::sqrt(12.0 * kStreams));
  EXPECT_NE(MakeRandomStream(1, "a", 0)(), MakeRandomStream(1, "b", 0)());
}

}  // namespace
}  // namespace goodputsim
