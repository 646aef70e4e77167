#include "tools/report/report.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/text/node.h"
#include "tools/report/link_modules.h"

namespace goodputsim::tools {
namespace {

TEST(LinkModules, RunsEachModuleOnceAfterItsImports) {
  const std::map<std::string, absl::string_view> files = {
      {"a/main.js", "import { x } from '../b/x.js';\nimport {\n  y,\n} from './y.js';\nx(y);"},
      {"a/y.js", "import { x } from '../b/x.js';\nexport const y = x();"},
      {"b/x.js", "export function x() {}\nexport class Z {}"},
      {"b/unused.js", "export const unused = 1;"}};
  EXPECT_EQ(LinkModules(files, "a/main.js"), R"(const modules = {};
modules['b/x.js'] = (() => {
function x() {}
class Z {}
return { x, Z };
})();
modules['a/y.js'] = (() => {
const { x } = modules['b/x.js'];
const y = x();
return { y };
})();
modules['a/main.js'] = (() => {
const { x } = modules['b/x.js'];
const {
  y,
} = modules['a/y.js'];
x(y);
return {  };
})();
)");
}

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
