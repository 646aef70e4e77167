#include <iostream>

#include "tools/cli/dispatch.h"
#include "tools/cli/signals.h"
#include "tools/commands/all_commands.h"

int main(int argc, char** argv) {
  goodputsim::tools::CleanUpOnSignals();
  using goodputsim::tools::Console;
  Console console(std::cout, std::cerr, Console::Detect());
  return goodputsim::tools::Dispatch(goodputsim::tools::AllCommands(), {argv + 1, argv + argc},
                                     console);
}
