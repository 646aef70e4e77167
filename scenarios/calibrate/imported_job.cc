#include "scenarios/calibrate/imported_job.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/number.h"
#include "scenarios/simulate/cluster/cluster.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kNodesKey[] = "cluster.nodes";

bool NotesNodes(const std::vector<std::string>& notes) {
  return std::ranges::any_of(notes, [](const std::string& n) { return n.starts_with(kNodesKey); });
}

// `sizes` go over the site's, and the user's settings over both.
absl::StatusOr<ScenarioDocument> DocumentOfImport(const JobImport& job, const Imported& imported,
                                                  const std::vector<Setting>& sizes) {
  const std::string& name = job.source.name;
  if (!imported.notes.to_fill_in.empty()) {
    return BadInput("", name, ": it leaves these open. Give each with --set.\n  ",
                    absl::StrJoin(imported.notes.to_fill_in, "\n  "));
  }
  const std::string label = name + " (as imported)";
  ASSIGN_OR_RETURN(const ScenarioDocument parsed, ScenarioDocument::FromText(imported.yaml, label));
  schema::Scenario written = parsed.written();
  // A log's steady steps have the last batch of a schedule.
  if (written.job().phases_size() > 0) written.mutable_job()->clear_phases();
  if (job.site) {
    written.clear_cluster();
    written.MergeFrom(job.site->written());
  }
  ScenarioDocument document = ScenarioDocument::FromMessage(written, label);
  RETURN_IF_ERROR(document.Apply(sizes));
  if (job.site) RETURN_IF_ERROR(document.Apply(job.settings));
  return document;
}

absl::StatusOr<int64_t> AcceleratorsPerNode(const ScenarioDocument& document) {
  const schema::Cluster& cluster = document.written().cluster();
  if (cluster.has_accelerators_per_node()) return cluster.accelerators_per_node();
  // Only a node matters, so the fabric and its faults need not fit.
  schema::Scenario node;
  *node.mutable_cluster()->mutable_accelerator() = cluster.accelerator();
  node.mutable_cluster()->set_nodes(1);
  ASSIGN_OR_RETURN(LoadedScenario loaded, ScenarioDocument::FromMessage(node).With());
  Warnings ignored;
  RETURN_IF_ERROR(ResolveCluster(loaded.value, ignored).status());
  return loaded.value.cluster().accelerators_per_node();
}

void ShowImportNotes(const JobImport& job, ImportNotes notes, Warnings& warnings) {
  if (job.site) {
    std::erase_if(notes.assumed, [](const std::string& n) { return n.starts_with("cluster."); });
  }
  for (const auto& [heading, items] :
       {std::pair("not recognised, and left out", &notes.unrecognised),
        std::pair("these change performance, but are not modelled", &notes.not_modelled),
        std::pair("not resolved", &notes.unresolved),
        std::pair("assumed, so please check, and correct with --set", &notes.assumed)}) {
    // What several logs share is said once.
    std::erase_if(*items, [&](const std::string& item) {
      return std::ranges::any_of(warnings, [&](const std::string& said) {
        return absl::StrContains(said + "\n", "\n  " + item + "\n");
      });
    });
    if (items->empty()) continue;
    warnings.push_back(
        absl::StrCat(job.source.name, ": ", heading, ":\n  ", absl::StrJoin(*items, "\n  ")));
  }
}

}  // namespace

absl::StatusOr<ScenarioDocument> ImportJob(const JobImport& job, Warnings& warnings) {
  ImportRequest request = {.script = job.source, .settings = job.settings};
  request.find_file = [&](const std::string& path) { return FindFileNear(job.source.name, path); };
  for (const Setting& setting : job.settings) {
    const int64_t nodes = setting.path == kNodesKey ? ParseInteger(setting.value).value_or(0) : 0;
    if (nodes > 0 && nodes <= kMaxRanks) request.nodes = nodes;
  }
  const bool chosen = request.nodes.has_value();
  ASSIGN_OR_RETURN(Imported imported, ImportLaunch(request));
  const bool open = NotesNodes(imported.notes.to_fill_in);
  std::vector<Setting> sizes;
  if (job.ranks > 0 && !chosen && (job.printed || open || NotesNodes(imported.notes.assumed))) {
    if (open) {
      request.nodes = job.ranks;
      ASSIGN_OR_RETURN(imported, ImportLaunch(request));
    }
    ASSIGN_OR_RETURN(const ScenarioDocument first, DocumentOfImport(job, imported, {}));
    ASSIGN_OR_RETURN(const int64_t per_node, AcceleratorsPerNode(first));
    request.nodes = (job.ranks + per_node - 1) / per_node;
    sizes = {{kNodesKey, absl::StrCat(*request.nodes), job.source.name},
             {"cluster.accelerators_per_node", absl::StrCat(std::min(per_node, job.ranks)),
              job.source.name}};
    ASSIGN_OR_RETURN(imported, ImportLaunch(request));
    std::erase_if(imported.notes.assumed, [](const std::string& note) {
      return note.starts_with(kNodesKey) || note.starts_with("cluster.accelerators_per_node");
    });
    if (!job.site && job.ranks > per_node) {
      imported.notes.assumed.push_back(absl::StrCat("cluster.accelerators_per_node: ", per_node,
                                                    ", so the log's ranks take ", *request.nodes,
                                                    " nodes"));
    }
  }
  ShowImportNotes(job, imported.notes, warnings);
  return DocumentOfImport(job, imported, sizes);
}

}  // namespace goodputsim::scenarios
