#include "tools/report/report.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::tools {
namespace {

scenarios::Node DataWithin(const std::string& page) {
  const std::string opening = R"(id="data">)";
  const size_t start = page.find(opening) + opening.size();
  return scenarios::ParseJson(page.substr(start, page.find("</script", start) - start), "").value();
}

TEST(Page, KeepsUsersTextWithinItsData) {
  const std::string name = "</script><!--<b>\"{{kind}}/*{{script}}*/&amp;";
  schema::CollectiveResult result;
  result.mutable_scenario()->set_name(name);
  const std::string page = CollectivePage(result);
  EXPECT_THAT(page, testing::Not(testing::HasSubstr("<!--<b>")));
  EXPECT_EQ(DataWithin(page).Find("result")->Find("scenario")->Find("name")->text, name);
}

TEST(ServicePage, HasTheLimitsAndThePeakAsNumbersWhereTheyAreSet) {
  schema::Result result;
  result.mutable_serving()->set_offered_requests_per_s(8);
  const scenarios::Node bare = DataWithin(ServicePage(result));
  EXPECT_EQ(bare.Find("limits"), nullptr);
  EXPECT_EQ(bare.Find("peak_requests_per_s"), nullptr);

  schema::Serving& serving = *result.mutable_scenario()->mutable_serving();
  serving.mutable_slo()->set_ttft(0.5);
  serving.mutable_load()->mutable_daily()->set_swing(0.25);
  const scenarios::Node data = DataWithin(ServicePage(result));
  EXPECT_EQ(data.Find("limits")->Find("ttft_s")->text, "0.5");
  EXPECT_EQ(data.Find("limits")->Find("tpot_s"), nullptr);
  EXPECT_EQ(data.Find("peak_requests_per_s")->text, "10");
}

}  // namespace
}  // namespace goodputsim::tools
