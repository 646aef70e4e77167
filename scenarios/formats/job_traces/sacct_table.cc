#include "scenarios/formats/job_traces/sacct_table.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/formats/job_traces/job_cells.h"

namespace goodputsim::scenarios {
namespace {

enum class SacctForm : uint8_t { kUnread, kFreeText, kWord, kCount, kDate, kSpan, kResources };

SacctForm FormOfSacctField(absl::string_view name) {
  const std::pair<SacctForm, absl::string_view> forms[] = {
      {SacctForm::kFreeText,
       " jobname comment admincomment systemcomment constraints submitline workdir extra stdin "
       "stdout stderr container wckey licenses "},
      {SacctForm::kWord, " account cluster state "},
      {SacctForm::kCount, " jobid jobidraw nnodes allocnodes elapsedraw timelimitraw priority "},
      {SacctForm::kDate, " submit eligible start end "},
      {SacctForm::kSpan, " elapsed timelimit "},
      {SacctForm::kResources, " alloctres reqtres "}};
  for (const auto& [form, names] : forms) {
    if (absl::StrContains(names, absl::StrCat(" ", name, " "))) return form;
  }
  return SacctForm::kUnread;
}

// 1 if the cell has the form, -1 if it cannot be of that column, and 0 if it shows nothing.
int EvidenceOfForm(absl::string_view cell, SacctForm form) {
  if (form <= SacctForm::kWord || NamesNoTime(cell)) return 0;
  if (form == SacctForm::kResources) return absl::StrContains(cell, "cpu=") ? 1 : -1;
  if (form == SacctForm::kDate) return LooksLikeDate(cell) ? 1 : -1;
  const bool is_span = absl::StrContains(cell, ':');
  return absl::ascii_isdigit(cell[0]) && is_span == (form == SacctForm::kSpan) ? 1 : -1;
}

// Writes the columns that are read, with bars between them, each row on the line that it had.
class SacctRewriter {
 public:
  explicit SacctRewriter(JobCollector& collector) : collector_(collector) {}

  // `rule` is the line of dashes under a header of fixed width, and otherwise empty.
  absl::Status Start(absl::string_view header, absl::string_view rule, int line) {
    for (const absl::string_view dashes : absl::StrSplit(rule, ' ', absl::SkipEmpty())) {
      spans_.emplace_back(dashes.data() - rule.data(), dashes.size());
    }
    Split(header);
    if (cells_.size() > kMaxTableColumns) {
      return collector_.Error(line, "the table has more than ", kMaxTableColumns,
                              " columns. Remove unused ones.");
    }
    for (const absl::string_view heading : cells_) {
      const std::string name = SacctFieldName(heading);
      if (name == "jobid" || name == "jobidraw") id_ = forms_.size();
      if (FormOfSacctField(name) == SacctForm::kFreeText) free_text_.push_back(forms_.size());
      forms_.push_back(FormOfSacctField(name));
    }
    headings_ = cells_;
    text_.assign(line - 1, '\n');
    Write();
    return absl::OkStatus();
  }

  absl::Status Add(absl::string_view row, int line) {
    text_ += '\n';
    if (row.find_first_not_of("|- \t") == row.npos) return absl::OkStatus();
    if (absl::StartsWith(Trim(row), "#")) {
      collector_.Skip(kRowsOfNoJob);
      return absl::OkStatus();
    }
    Split(row);
    if (GoesOnWithFreeText()) {
      collector_.Skip("further lines of free text");
      return absl::OkStatus();
    }
    if (cells_.size() < forms_.size() || (cells_.size() > forms_.size() && !DropSurplus())) {
      return collector_.Error(
          line, "this row has ", cells_.size(), " fields, but the header has ", forms_.size(),
          ". A bar or a line break in free text does that. Export it again: ", kSacctCommand, ".");
    }
    RETURN_IF_ERROR(RefuseCutCells(line));
    Write();
    return absl::OkStatus();
  }

  const std::string& text() const { return text_; }

 private:
  bool IsRead(size_t column) const { return forms_[column] > SacctForm::kFreeText; }

  void Split(absl::string_view row) {
    cells_.clear();
    for (const auto& [start, width] : spans_) {
      cells_.push_back(Trim(row.substr(std::min(start, row.size()), width)));
    }
    if (!spans_.empty()) return;
    for (const absl::string_view cell : absl::StrSplit(row, absl::ByChar('|'))) {
      cells_.push_back(cell);
    }
  }

  void Write() {
    for (size_t column = 0; column < forms_.size(); ++column) {
      if (!IsRead(column)) continue;
      text_.append(cells_[column].data(), cells_[column].size());
      text_ += '|';
    }
  }

  // The SubmitLine of `sbatch --wrap` may have several lines.
  bool GoesOnWithFreeText() const {
    if (cells_.size() >= forms_.size() || forms_.back() != SacctForm::kFreeText) return false;
    return cells_.size() <= std::max<size_t>(id_, 1) ||
           EvidenceOfForm(Trim(cells_[id_]), SacctForm::kCount) <= 0;
  }

  // Moves the fields that follow free text to their columns. False if that is in doubt.
  bool DropSurplus() {
    const size_t surplus = cells_.size() - forms_.size();
    if (free_text_.empty() || surplus > kMaxTableColumns) return false;
    size_t least = 0;
    for (size_t at = 0; at < free_text_.size(); ++at) {
      const bool is_last = at + 1 == free_text_.size();
      const size_t first = free_text_[at] + 1;
      const size_t end = is_last ? forms_.size() : free_text_[at + 1];
      const std::optional<size_t> shift = is_last ? surplus : BestShift(first, end, least, surplus);
      if (!shift) return false;
      for (size_t column = first; column < end; ++column) cells_[column] = cells_[column + *shift];
      least = *shift;
    }
    return true;
  }

  // How far the fields of the columns from `first` to `end` have been pushed.
  std::optional<size_t> BestShift(size_t first, size_t end, size_t least, size_t most) const {
    size_t best = least;
    int best_score = INT32_MIN;
    bool in_doubt = false;
    for (size_t shift = least; shift <= most; ++shift) {
      int score = 0;
      bool differs = false;
      for (size_t column = first; column < end; ++column) {
        score += EvidenceOfForm(Trim(cells_[column + shift]), forms_[column]);
        differs = differs || (IsRead(column) && cells_[column + shift] != cells_[column + best]);
      }
      if (score == best_score) in_doubt = in_doubt || differs;
      if (score <= best_score) continue;
      best = shift;
      best_score = score;
      in_doubt = false;
    }
    return in_doubt ? std::nullopt : std::optional(best);
  }

  // In columns of fixed width, a + ends what does not fit.
  absl::Status RefuseCutCells(int line) const {
    if (spans_.empty() || absl::StrContains(cells_[id_], '.')) return absl::OkStatus();
    for (size_t column = 0; column < forms_.size(); ++column) {
      if (!IsRead(column) || !absl::EndsWith(cells_[column], "+")) continue;
      const std::string name = SacctFieldName(headings_[column]);
      if (name == "state" || name == "timelimit") continue;  // "CANCELLED+", "Partition+".
      return collector_.Error(line, Excerpt(headings_[column]), ": sacct has cut ",
                              Excerpt(cells_[column]), " short. Export it again: ", kSacctCommand,
                              ".");
    }
    return absl::OkStatus();
  }

  JobCollector& collector_;
  std::vector<std::pair<size_t, size_t>> spans_;  // Start and width, if the widths are fixed.
  std::vector<absl::string_view> headings_;
  std::vector<SacctForm> forms_;
  std::vector<size_t> free_text_;
  size_t id_ = 0;
  std::vector<absl::string_view> cells_;  // Of the current row.
  std::string text_;
};

}  // namespace

std::string SacctFieldName(absl::string_view heading) {
  std::string name = NormaliseName(heading);
  std::erase(name, '_');
  return name;
}

bool IsSacctHeader(absl::string_view line) {
  // The command itself may stand above its output.
  if (absl::StrContains(line, "sacct ")) return false;
  const bool separated = line.find_first_of(",;\t|") != line.npos;
  bool has_id = false;
  bool has_other = false;
  for (const absl::string_view cell :
       absl::StrSplit(line, absl::ByAnyChar(separated ? ",;\t|" : " "), absl::SkipEmpty())) {
    const std::string name = SacctFieldName(cell);
    if (absl::StartsWith(name, "runtime")) return false;
    has_id = has_id || name == "jobid" || name == "jobidraw";
    has_other = has_other || name == "submit" || name == "elapsed" || name == "jobname" ||
                name == "alloctres" || name == "start" || name == "eligible";
  }
  return has_id && has_other;
}

absl::StatusOr<Table> ParseSacctTable(absl::string_view text, JobCollector& collector) {
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  const size_t header = std::ranges::find_if(lines, IsSacctHeader) - lines.begin();
  GOODPUT_CHECK(header < lines.size());
  const std::vector<std::string> names = {"jobid",  "jobidraw", "job_id", "job_id_raw",
                                          "submit", "elapsed",  "start"};
  const bool fixed = lines[header].find_first_of(",;\t|") == absl::string_view::npos;
  const bool as_printed =
      fixed || (absl::StrContains(lines[header], '|') && !absl::StrContains(lines[header], '"'));
  if (!as_printed) {
    // From the header on, since a command above it holds the same names.
    return Table::Parse(
        absl::StrCat(std::string(header, '\n'), text.substr(lines[header].data() - text.data())),
        collector.name(), names);
  }
  const absl::string_view rule = fixed && header + 1 < lines.size() ? lines[header + 1] : "";
  if (fixed && (!absl::StrContains(rule, '-') || rule.find_first_not_of("- ") != rule.npos)) {
    return collector.Error(static_cast<int>(header) + 1,
                           "the dashes under the header are missing, which show the columns' ",
                           "widths. Export it again: ", kSacctCommand, ".");
  }
  SacctRewriter rewriter(collector);
  RETURN_IF_ERROR(rewriter.Start(lines[header], rule, static_cast<int>(header) + 1));
  for (size_t at = header + 1; at < lines.size(); ++at) {
    RETURN_IF_ERROR(rewriter.Add(lines[at], static_cast<int>(at) + 1));
  }
  return Table::Parse(rewriter.text(), collector.name(), names);
}

}  // namespace goodputsim::scenarios
