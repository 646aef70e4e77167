// Prints the manual page or a shell's completion script, for the packages.
#include <iostream>
#include <string>

#include "tools/cli/help.h"
#include "tools/commands/all_commands.h"

int main(int argc, char** argv) {
  namespace tools = goodputsim::tools;
  const std::string kind = argc == 2 ? argv[1] : "";
  if (kind == "man") {
    std::cout << tools::ManualPage(tools::AllCommands());
  } else if (kind == "bash") {
    std::cout << tools::BashCompletion(tools::AllCommands());
  } else if (kind == "zsh") {
    std::cout << tools::ZshCompletion(tools::AllCommands());
  } else {
    std::cerr << "Usage: describe man|bash|zsh\n";
    return 2;
  }
  return std::cout.flush() ? 0 : 1;
}
