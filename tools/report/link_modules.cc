#include "tools/report/link_modules.h"

#include <filesystem>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {

using ModuleFiles = std::map<std::string, absl::string_view>;

void AppendModule(const ModuleFiles& files, const std::string& path, std::set<std::string>& linked,
                  std::string& script) {
  if (!linked.insert(path).second) return;
  GOODPUT_CHECK(files.contains(path));
  std::string body;
  std::vector<absl::string_view> exports;
  bool importing = false;
  for (absl::string_view line : absl::StrSplit(files.at(path), '\n')) {
    if (absl::ConsumePrefix(&line, "export ")) {
      const std::vector<absl::string_view> words = absl::StrSplit(line, absl::ByAnyChar(" ("));
      exports.push_back(words.at(1));
    } else if (absl::ConsumePrefix(&line, "import ")) {
      importing = true;
      body += "const ";
    }
    if (importing && absl::ConsumeSuffix(&line, "';")) {
      const std::vector<std::string> halves = absl::StrSplit(line, " from '");
      const std::string imported =
          (std::filesystem::path(path).parent_path() / halves.at(1)).lexically_normal();
      AppendModule(files, imported, linked, script);
      absl::StrAppend(&body, halves[0], " = modules['", imported, "'];\n");
      importing = false;
    } else {
      absl::StrAppend(&body, line, "\n");
    }
  }
  absl::StrAppend(&script, "modules['", path, "'] = (() => {\n", body, "return { ",
                  absl::StrJoin(exports, ", "), " };\n})();\n");
}

}  // namespace

std::string LinkModules(const ModuleFiles& files, const std::string& entry) {
  std::string script = "const modules = {};\n";
  std::set<std::string> linked;
  AppendModule(files, entry, linked, script);
  return script;
}

}  // namespace goodputsim::tools
