#include "tools/commands/commands.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/describe_schema.h"
#include "scenarios/files/preset_names.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"
#include "tools/cli/invocation.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::Catalog;
using scenarios::CatalogEntry;
using scenarios::Node;

absl::StatusOr<std::vector<CatalogEntry>> EntriesOfKind(const std::string& wanted) {
  const std::string normal = scenarios::NormaliseName(wanted);
  std::vector<CatalogEntry> entries;
  std::vector<std::string> kinds;
  for (const CatalogEntry& entry : Catalog()) {
    if (kinds.empty() || kinds.back() != entry.kind) kinds.push_back(entry.kind);
    if (wanted.empty() || normal == entry.kind || normal == entry.kind + "s") {
      entries.push_back(entry);
    }
  }
  if (!entries.empty()) return entries;
  return BadInput("", "unknown kind ", scenarios::Excerpt(wanted), ".",
                  scenarios::SuggestOrList(wanted, kinds));
}

void PrintCatalogData(const std::vector<CatalogEntry>& entries, Invocation& call) {
  Node document = Node::Of(Node::Kind::kMap);
  std::vector<Node>& rows = document.Add("entries", Node::Of(Node::Kind::kList)).children;
  for (const CatalogEntry& entry : entries) {
    Node& row = rows.emplace_back(Node::Of(Node::Kind::kMap));
    row.Add("kind", Node::Of(Node::Kind::kString, entry.kind));
    row.Add("name", Node::Of(Node::Kind::kString, entry.name));
    row.Add("description", Node::Of(Node::Kind::kString, scenarios::Describe(entry)));
  }
  call.out() << (call.Has("json") ? scenarios::ToJson(document) : scenarios::ToCsv(rows));
}

absl::Status RunList(Invocation& call) {
  ASSIGN_OR_RETURN(const std::vector<CatalogEntry> entries, EntriesOfKind(call.Value("KIND")));
  if (call.Has("json") || call.Has("csv")) {
    PrintCatalogData(entries, call);
    return absl::OkStatus();
  }
  TextTable table;
  std::string kind;
  for (const CatalogEntry& entry : entries) {
    if (std::exchange(kind, entry.kind) != entry.kind) {
      if (!table.empty()) table.Add({});
      table.Add({kind}, Tone::kBold);
    }
    table.Add({"  " + entry.name, scenarios::Describe(entry)});
  }
  call.out()
      << table.Render(call.style(), 0)
      << "\n`goodputsim show NAME` prints one as YAML; `goodputsim run NAME` runs an example.\n";
  return absl::OkStatus();
}

// NAME or KIND/NAME. An example comes before a preset of the same name.
absl::StatusOr<const CatalogEntry*> EntryNamed(const std::string& wanted) {
  const std::string normal = scenarios::NormaliseName(wanted);
  std::vector<const CatalogEntry*> matches;
  std::vector<std::string> full_names;
  std::vector<std::string> names;
  for (const CatalogEntry& entry : Catalog()) {
    const std::string full_name = entry.kind + "/" + entry.name;
    names.push_back(entry.name);
    if (normal ==
        scenarios::NormaliseName(absl::StrContains(wanted, '/') ? full_name : entry.name)) {
      matches.push_back(&entry);
      full_names.push_back(full_name);
    }
  }
  if (matches.empty()) {
    const std::string hint = scenarios::LooksLikeAccelerator(wanted)
                                 ? scenarios::SuggestPreset("accelerator", wanted)
                                 : scenarios::DidYouMean(wanted, names);
    return BadInput("", scenarios::Excerpt(wanted), " is neither an example nor a preset.", hint,
                    " `goodputsim list` shows them all.");
  }
  if (matches.size() == 1 || matches[0]->kind == scenarios::kExampleKind) return matches[0];
  return BadInput("", "several presets are named ", wanted, ". Ask for ",
                  absl::StrJoin(full_names, " or "), ".");
}

absl::Status RunShow(Invocation& call) {
  ASSIGN_OR_RETURN(const CatalogEntry* entry, EntryNamed(call.Value("NAME")));
  if (call.Has("set")) {
    if (entry->kind != scenarios::kExampleKind) {
      return BadInput("--set", "works on examples, but ", entry->name, " is a preset.");
    }
    ASSIGN_OR_RETURN(const scenarios::ScenarioDocument document, call.LoadDocument(entry->name));
    if (!call.PrintData(document.written())) call.out() << scenarios::ToYaml(document.written());
  } else if (call.Has("json")) {
    ASSIGN_OR_RETURN(const Node node, scenarios::ParseYaml(entry->text, entry->name));
    call.out() << scenarios::ToJson(node);
  } else {
    call.out() << entry->text;
  }
  return absl::OkStatus();
}

absl::Status RunSchema(Invocation& call) {
  const auto& scenario = *schema::Scenario::descriptor();
  const auto keywords = call.Has("extended") ? scenarios::SchemaKeywords::kExtended
                                             : scenarios::SchemaKeywords::kStandard;
  call.out() << (call.Has("markdown") ? scenarios::ReferencePage(scenario)
                                      : scenarios::JsonSchema(scenario, keywords));
  return absl::OkStatus();
}

}  // namespace

Command ListCommand() {
  return {
      .name = "list",
      .summary = "List the examples and presets",
      .positionals = {{.name = "KIND", .help = "Only one kind, such as model", .required = false}},
      .common = {Common::kJson, Common::kCsv},
      .examples = {"goodputsim list accelerator"},
      .run = RunList};
}

Command ShowCommand() {
  return {.name = "show",
          .summary = "Print an example or a preset as YAML to edit",
          .positionals = {{.name = "NAME", .help = "A name from `goodputsim list`, or KIND/NAME"}},
          .common = {Common::kSet, Common::kJson},
          .examples = {"goodputsim show llama3-405b-16k > design.yaml"},
          .run = RunShow};
}

Command SchemaCommand() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of scenarios, for completion in editors",
          .flags = {{.name = "markdown", .help = "Print the reference of all keys instead"},
                    {.name = "extended",
                     .help = "Add x-shorthand, the key that takes a section's bare value, and "
                             "x-alternatives, the keys that one replaces"}},
          .common = {Common::kJson},
          .examples = {"goodputsim schema > goodputsim.schema.json"},
          .run = RunSchema};
}

}  // namespace goodputsim::tools
