// The flags that become no key. One is harmless only if its tool's table says so.
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/launch_scripts/flag_table.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

// `is_last`: no later flag of the same name replaces it.
void AccountForUnread(const LaunchFlag& flag, const FlagTable& table, bool is_last,
                      RecordCounter& records, Draft& draft) {
  const FlagTable::Entry* entry = table.Find(flag.name);
  if (entry == nullptr) {
    records.NotUnderstood(flag.line, ShowFlag(flag));
    if (is_last) draft.Unrecognised(ShowFlag(flag));
  } else if (entry->effects == kHarmless) {
    records.Skip("harmless");
  } else if (entry->effects == kModelled || !is_last) {
    records.Skip("without effect here");
  } else if (!flag.values.empty() && entry->IsUsual(absl::StrJoin(flag.values, " "))) {
    records.Skip("unset or at the default");
  } else {
    records.Skip("not modelled");
    draft.NotModelled(ShowFlag(flag), entry->effects, entry->instead);
  }
}

// An unknown word that is no flag's value may be any number of flags.
void ReportUnknownWords(const LaunchFlag& flag, std::optional<size_t> read,
                        const Unknowns& unknowns, Draft& draft) {
  const size_t accounted = flag.owner == FlagOwner::kProgram && read ? *read : flag.values.size();
  for (size_t v = read.value_or(0); v < flag.values.size(); ++v) {
    const Unknown* unknown = unknowns.In(flag.values[v]);
    if (unknown == nullptr || !Unknowns::IsWhole(flag.values[v])) continue;
    if (unknown->holds_flags || v >= accounted) {
      draft.Unresolved("further flags may come from " + unknown->cause);
    }
  }
}

}  // namespace

std::vector<schema::RecordCounts> OtherFlags(const FlagReader& flags, const FlagTable& table,
                                             Draft& draft) {
  const Launch& launch = flags.launch();
  std::vector<RecordCounter> counters;
  counters.reserve(launch.sources.size());
  for (const Launch::Source& source : launch.sources)
    counters.emplace_back(source.file, source.unit);
  std::map<std::pair<FlagOwner, std::string>, size_t> last;
  for (size_t i = 0; i < launch.flags.size(); ++i) {
    if (launch.flags[i].skipped.empty()) last[{launch.flags[i].owner, launch.flags[i].name}] = i;
  }
  for (size_t i = 0; i < launch.flags.size(); ++i) {
    const LaunchFlag& flag = launch.flags[i];
    if (flag.skipped.empty())
      ReportUnknownWords(flag, flags.ValuesRead(i), launch.run.unknowns, draft);
    if (flag.source < 0) continue;
    RecordCounter& records = counters[flag.source];
    if (!flag.skipped.empty()) {
      records.Skip(flag.skipped);
    } else if (flags.ValuesRead(i)) {
      records.Read();
    } else {
      AccountForUnread(flag,
                       flag.owner == FlagOwner::kProgram ? table : LauncherFlagTable(flag.owner),
                       last[{flag.owner, flag.name}] == i, records, draft);
    }
  }
  std::vector<schema::RecordCounts> counts = launch.records;
  for (const RecordCounter& counter : counters) counts.push_back(counter.counts());
  return counts;
}

}  // namespace goodputsim::scenarios
