#include "scenarios/studies/metrics.h"

#include <vector>

#include "gtest/gtest.h"
#include "sim/base/random.h"

namespace goodputsim::scenarios {
namespace {

schema::Summary Figures(double time_s, double dollars, bool fits = true, double work = 1) {
  schema::Summary summary;
  summary.set_fits(fits);
  summary.set_time_s(time_s);
  summary.set_dollars(dollars);
  summary.set_work(work);
  return summary;
}

TEST(Metrics, AJobThatDoesNotFitIsNeverBestNorOnTheFront) {
  const std::vector summaries = {Figures(1, 1, false), Figures(3, 2), Figures(2, 3), Figures(3, 3)};
  EXPECT_EQ(BestOf(summaries, *FindMetric("time")), 2);
  EXPECT_EQ(BestOf(summaries, *FindMetric("cost")), 1);
  EXPECT_EQ(BestOf(summaries, *FindMetric("goodput")), std::nullopt);
  EXPECT_EQ(ParetoFront(summaries, std::vector{FindMetric("time"), FindMetric("cost")}),
            (std::vector{false, true, true, false}));
}

TEST(Metrics, TheFrontEqualsItsDefinition) {
  RandomStream random = MakeRandomStream(1, "front", 0);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<schema::Summary> all;
    for (int i = 0; i < 12; ++i) all.push_back(Figures(random() % 5, random() % 5));
    const auto front = ParetoFront(all, std::vector{FindMetric("time"), FindMetric("cost")});
    for (size_t i = 0; i < all.size(); ++i) {
      bool beaten = false;
      for (const schema::Summary& other : all) {
        beaten |= other.time_s() <= all[i].time_s() && other.dollars() <= all[i].dollars() &&
                  other.time_s() + other.dollars() < all[i].time_s() + all[i].dollars();
      }
      EXPECT_EQ(front[i], !beaten);
    }
  }
}

TEST(Metrics, WorkDiffersByBatchOrWithinAWindow) {
  EXPECT_TRUE(DoTheSameWork(std::vector{Figures(5, 1, true, 1e6), Figures(6, 1, true, 1e6 + 9)}));
  EXPECT_FALSE(DoTheSameWork(std::vector{Figures(5, 1, true, 1e6), Figures(6, 1, true, 2e6)}));
  EXPECT_FALSE(DoTheSameWork(std::vector{Figures(5, 1, true, 1e6), Figures(5, 1, true, 1e6 + 9)}));
}

TEST(Metrics, EachHasAFieldAndTwoSpellings) {
  for (const Metric& metric : Metrics()) {
    EXPECT_NE(schema::Summary::descriptor()->FindFieldByName(metric.field), nullptr);
    EXPECT_EQ(FindMetric(metric.name), FindMetric(metric.field));
  }
  EXPECT_EQ(FindMetric("Step-Time"), FindMetric("step_time"));
  EXPECT_EQ(FindMetric("speed"), nullptr);
}

TEST(CostFormat, UsesTheUnitThatAPersonWould) {
  EXPECT_EQ(FormatDollars(41.23e6), "$41.2M");
  EXPECT_EQ(FormatDollars(2.134e-5), "$0.0000213");
  EXPECT_EQ(FormatDollars(-999.9), "-$1.00k");
  EXPECT_EQ(FormatEnergy(1'589'576 * 3.6e6), "1.59 GWh");
  EXPECT_EQ(FormatPower(2207.7e3), "2.21 MW");
  EXPECT_EQ(FormatMass(681.9e3), "682 t");
}

}  // namespace
}  // namespace goodputsim::scenarios
