#include "scenarios/studies/sweep/point_warnings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cluster/unvalidated.h"
#include "scenarios/studies/sweep/text_hash.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// Without the figures that make it a different sentence at each point of a shared cluster.
void Generalise(std::string& sentence) {
  if (!sentence.starts_with("The cluster is near saturation") &&
      !sentence.starts_with("The queue is unstable")) {
    return;
  }
  sentence = sentence.substr(0, sentence.find_first_of(":.")) + ".";
}

}  // namespace

void AddPointWarnings(const SweepRows& rows, schema::SweepResult& head) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> marks;  // Of unvalidated accelerators. They are never left out.
  std::vector<std::string> others;
  std::map<std::string, int64_t> counts;   // Of those two.
  absl::flat_hash_set<uint64_t> left_out;  // Hashes, since each point may have its own.
  for (int64_t row = 0; row < rows.size(); ++row) {
    const SweepRows::Row outcome = rows.Outcome(row);
    std::vector<std::string> sentences(outcome.result().warnings().begin(),
                                       outcome.result().warnings().end());
    std::ranges::for_each(sentences, Generalise);
    std::ranges::sort(sentences);
    for (const std::string& sentence : sentences) {
      const bool is_mark = IsUnvalidatedMark(sentence);
      if (!is_mark && others.size() == kMostShown && !counts.contains(sentence)) {
        left_out.insert(HashOfText(sentence));
      } else if (counts[sentence]++ == 0) {
        (is_mark ? marks : others).push_back(sentence);
      }
    }
  }
  for (const std::vector<std::string>* sentences : {&marks, &others}) {
    for (const std::string& sentence : *sentences) {
      const int64_t count = counts[sentence];
      const std::string share =
          absl::StrCat("At ", FormatCount(count), " of ", FormatCount(rows.size()), " points: ");
      head.add_warnings((count == rows.size() ? "" : share) + sentence);
    }
  }
  if (left_out.empty()) return;
  head.add_warnings(
      absl::StrCat(left_out.size(), " more warnings stand in the rows of --json and --csv."));
}

}  // namespace goodputsim::scenarios
