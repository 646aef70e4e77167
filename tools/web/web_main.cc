// The program as the browser runs it: the commands that the site uses, on files in memory, in one
// thread. The page draws the progress bar.
#include <cstddef>
#include <iostream>

#include "absl/strings/string_view.h"
#include "tools/cli/dispatch.h"
#include "tools/commands/commands.h"

// In imports.js.
extern "C" void ReportProgressToPage(const char* activity, size_t length, double fraction);

int main(int argc, char** argv) {
  namespace tools = goodputsim::tools;
  tools::Console console(std::cout, std::cerr, {});
  console.SendProgressTo([](absl::string_view activity, double fraction) {
    ReportProgressToPage(activity.data(), activity.size(), fraction);
  });
  return tools::Dispatch({tools::RunCommand(), tools::CheckCommand(), tools::ReplayCommand(),
                          tools::CollectiveCommand(), tools::SweepCommand(), tools::PlanCommand(),
                          tools::CompareCommand(), tools::ImportCommand(), tools::ListCommand(),
                          tools::ShowCommand(), tools::SchemaCommand()},
                         {argv + 1, argv + argc}, console);
}
