#include "scenarios/formats/slurm/slurm_records.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostPairsInRecord = 16;

absl::string_view Unquoted(absl::string_view text) {
  text = Trim(text);
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// The word before each "=" is a key, and all up to the next key is its value.
absl::Status ParsePairs(absl::string_view line, SlurmRecord& record) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(line, absl::MaxSplits('=', kMostPairsInRecord));
  if (parts.size() == 1) {
    return record.Error("expected Key=Value pairs, such as SwitchName=s0 Nodes=n[0-7], but found ",
                        Excerpt(line), ".");
  }
  absl::string_view key = Trim(parts[0]);
  for (size_t i = 1; i < parts.size(); ++i) {
    absl::string_view value = Trim(parts[i]);
    absl::string_view next_key;
    if (i + 1 < parts.size()) {
      const size_t key_start = value.find_last_of(" \t") + 1;  // 0 if there is no space.
      next_key = value.substr(key_start);
      value = value.substr(0, key_start);
    }
    if (Unquoted(value).empty()) return record.Error(Excerpt(key), " has no value. Give it one.");
    if (record.Find(key) != nullptr)
      return record.Error(Excerpt(key), " is given twice. Keep one.");
    record.pairs.emplace_back(key, Unquoted(value));
    key = next_key;
  }
  return absl::OkStatus();
}

class SlurmRecordReader {
 public:
  absl::Status Read(absl::string_view text, const std::string& path, int depth) {
    std::string joined;
    int number = 0;
    int first_number = 0;
    for (absl::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      if (joined.empty()) first_number = number;
      line = line.substr(0, line.find('#'));
      line = absl::StripTrailingAsciiWhitespace(line);
      const bool continues = absl::ConsumeSuffix(&line, "\\");
      absl::StrAppend(&joined, absl::StrReplaceAll(line, {{"\u00a0", " "}}));
      if (continues) continue;
      RETURN_IF_ERROR(ReadLine(Trim(joined), path, first_number, depth));
      joined.clear();
    }
    return ReadLine(Trim(joined), path, first_number, depth);
  }

  std::vector<SlurmRecord> Take() { return std::move(records_); }

 private:
  absl::Status ReadLine(absl::string_view line, const std::string& path, int number, int depth) {
    if (line.empty()) return absl::OkStatus();
    SlurmRecord record{absl::StrCat(NameOfFile(path), ":", number), {}};
    if (absl::StartsWithIgnoreCase(line, "include ") ||
        absl::StartsWithIgnoreCase(line, "include\t")) {
      const std::string name(Unquoted(line.substr(line.find_first_of(" \t"))));
      return Include((std::filesystem::path(path).parent_path() / name).string(), record, depth);
    }
    const bool is_title = records_.empty() && !absl::StrContains(line, '=');
    if (is_title) return absl::OkStatus();
    if (std::ssize(records_) >= kMaxHostListNames) {
      return record.Error("the file has more than ", kMaxHostListNames,
                          " records, which is the limit.");
    }
    RETURN_IF_ERROR(ParsePairs(line, record));
    records_.push_back(std::move(record));
    return absl::OkStatus();
  }

  absl::Status Include(const std::string& path, const SlurmRecord& record, int depth) {
    if (depth >= kMaxExtendsDepth || ++files_ > kMaxExtendedFiles) {
      return record.Error("Include goes more than ", kMaxExtendsDepth, " deep or reads more than ",
                          kMaxExtendedFiles, " files. Does a file include itself?");
    }
    const absl::StatusOr<std::string> text = ReadTextFile(path, kMaxSlurmFileBytes);
    if (!text.ok()) return record.Error("Include: ", text.status().message());
    return Read(*text, path, depth + 1);
  }

  std::vector<SlurmRecord> records_;
  int files_ = 0;
};

}  // namespace

const std::string* SlurmRecord::Find(absl::string_view key) const {
  for (const auto& [name, value] : pairs) {
    if (absl::EqualsIgnoreCase(name, key)) return &value;
  }
  return nullptr;
}

absl::StatusOr<std::vector<SlurmRecord>> ParseSlurmRecords(absl::string_view text,
                                                           const std::string& path) {
  SlurmRecordReader reader;
  RETURN_IF_ERROR(reader.Read(text, path, 0));
  return reader.Take();
}

}  // namespace goodputsim::scenarios
