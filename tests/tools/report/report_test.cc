#include "tools/report/report.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/text/node.h"

namespace goodputsim::tools {
namespace {

TEST(Page, KeepsUsersTextWithinItsData) {
  const std::string name = "</script><!--<b>\"{{kind}}/*{{script}}*/&amp;";
  schema::CollectiveResult result;
  result.mutable_scenario()->set_name(name);
  const std::string page = CollectivePage(result);
  EXPECT_THAT(page, testing::Not(testing::HasSubstr("<!--<b>")));

  const std::string opening = R"(id="data">)";
  const size_t start = page.find(opening) + opening.size();
  const scenarios::Node data =
      scenarios::ParseJson(page.substr(start, page.find("</script", start) - start), "").value();
  EXPECT_EQ(data.Find("result")->Find("scenario")->Find("name")->text, name);
}

}  // namespace
}  // namespace goodputsim::tools
