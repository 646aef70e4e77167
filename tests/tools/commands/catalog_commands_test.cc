#include "tools/commands/all_commands.h"

#include <gmock/gmock.h>

#include "scenarios/files/catalog.h"
#include "tests/tools/cli/transcript.h"

namespace goodputsim::tools {
namespace {

using ::testing::HasSubstr;

TEST(List, FiltersByKind) {
  const std::string out = DispatchCaptured(AllCommands(), {"list", "accelerators"}).out;
  EXPECT_THAT(out, HasSubstr("h100-sxm"));
  EXPECT_THAT(out, ::testing::Not(HasSubstr("llama3-8b")));
  EXPECT_THAT(DispatchCaptured(AllCommands(), {"list", "modle"}).err, HasSubstr("mean model?"));
}

TEST(Show, PrintsEveryEntryAsItIsWritten) {
  for (const scenarios::CatalogEntry& entry : scenarios::Catalog()) {
    EXPECT_EQ(DispatchCaptured(AllCommands(), {"show", entry.kind + "/" + entry.name}).out,
              entry.text);
  }
  const Transcript unknown = DispatchCaptured(AllCommands(), {"show", "mi300"});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.err, HasSubstr("Did you mean mi300x?"));
}

}  // namespace
}  // namespace goodputsim::tools
