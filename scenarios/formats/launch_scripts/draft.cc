#include "scenarios/formats/launch_scripts/draft.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kCommentColumn = 36;

// Without what YAML would take for a line's end or refuse, so that users' text cannot add keys.
std::string OnOneLine(absl::string_view text) {
  std::string line;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    const absl::string_view letter = text.substr(0, std::max<size_t>(length, 1));
    const bool special = length == 0 || absl::ascii_iscntrl(letter[0]) ||
                         (letter >= "\u0080" && letter < "\u00a0") || letter == "\u2028" ||
                         letter == "\u2029" || letter == "\ufffe" || letter == "\uffff";
    absl::StrAppend(&line, special ? " " : letter);
    text.remove_prefix(letter.size());
  }
  return line;
}

void WriteNotes(const char* heading, const std::vector<std::string>& notes, std::string& text) {
  if (!notes.empty()) absl::StrAppend(&text, "\n# ", heading, "\n");
  for (const std::string& note : notes) absl::StrAppend(&text, "#   ", OnOneLine(note), "\n");
}

}  // namespace

std::string QuoteForYaml(absl::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(OnOneLine(text), {{"'", "''"}}), "'");
}

void Draft::Put(Entry entry) {
  const auto found = std::ranges::find(entries_, entry.key, &Entry::key);
  (found == entries_.end() ? entries_.emplace_back() : *found) = std::move(entry);
}

void Draft::Set(const std::string& key, const absl::AlphaNum& value, const std::string& origin) {
  Put({key, std::string(value.Piece()), origin});
}

void Draft::SetSwitch(const std::string& key, bool on, const std::string& origin) {
  Set(key, on ? "true" : "false", origin);
}

void Draft::Assume(const std::string& key, const absl::AlphaNum& value, const std::string& why) {
  Put({key, std::string(value.Piece()), why, State::kAssumed});
}

void Draft::FillIn(const std::string& key, const std::string& why) {
  Put({key, "FILL_IN", why, State::kToFillIn});
}

std::optional<std::string> Draft::Find(const std::string& key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end() || found->state != State::kSet) return std::nullopt;
  return found->value;
}

void Draft::Remove(const std::string& key) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.key == key || absl::StartsWith(entry.key, key + ".");
  });
}

absl::Status Draft::Apply(const Setting& setting) {
  const google::protobuf::Descriptor* const root = schema::Scenario::descriptor();
  const google::protobuf::Descriptor* section = root;
  std::string key;
  for (const absl::string_view name : absl::StrSplit(setting.path, '.')) {
    if (section == nullptr || absl::StrContains(name, '[')) {
      return BadInput("--set", Excerpt(setting.path), ": give the whole value of ",
                      section == nullptr ? key : "the list", ", or edit the scenario afterwards.");
    }
    const Field* field = FindField(*section, name);
    if (field == nullptr) {
      return BadInput("--set", DescribeUnknownKey(*root, *section, key, std::string(name)));
    }
    // A section that was a preset's name goes on from that preset.
    const auto whole = std::ranges::find(entries_, key, &Entry::key);
    if (whole != entries_.end()) whole->key += ".extends";
    for (const Field* other : AlternativesTo(*field)) Remove(JoinKey(key, other->name()));
    key = JoinKey(key, field->name());
    section = field->is_repeated() ? nullptr : field->message_type();
  }
  std::erase_if(entries_, [&](const Entry& one) { return absl::StartsWith(one.key, key + "."); });
  const std::string value = OnOneLine(setting.value);
  const bool stands_alone = ParseYaml("key: " + value, "").ok();
  Set(key, stands_alone ? value : QuoteForYaml(value), setting.place);
  if (value == "null") Remove(key);
  return absl::OkStatus();
}

ImportNotes Draft::Notes() const {
  ImportNotes notes = notes_;
  for (const Entry& entry : entries_) {
    if (entry.state == State::kToFillIn) {
      notes.to_fill_in.push_back(absl::StrCat(entry.key, ": ", entry.comment));
    } else if (entry.state == State::kAssumed) {
      notes.assumed.push_back(absl::StrCat(entry.key, ": ", entry.value, " (", entry.comment, ")"));
    }
  }
  return notes;
}

void Draft::WriteSection(const std::string& prefix, const std::string& indent,
                         std::string& text) const {
  std::set<std::string> written;
  for (const Entry& entry : entries_) {
    if (!absl::StartsWith(entry.key, prefix)) continue;
    const size_t dot = entry.key.find('.', prefix.size());
    const std::string name = entry.key.substr(0, dot).substr(prefix.size());
    if (!written.insert(name).second) continue;
    if (dot != std::string::npos) {
      absl::StrAppend(&text, indent, name, ":\n");
      WriteSection(entry.key.substr(0, dot + 1), indent + "  ", text);
      continue;
    }
    std::string line = absl::StrCat(indent, name, ": ", entry.value);
    if (!entry.comment.empty()) {
      line.resize(std::max(line.size() + 2, kCommentColumn), ' ');
      absl::StrAppend(&line, "# ", entry.state == State::kAssumed ? "ASSUMED: " : "",
                      OnOneLine(entry.comment));
    }
    absl::StrAppend(&text, line, "\n");
  }
}

std::string Draft::ToYaml() const {
  std::string text;
  WriteSection("", "", text);
  WriteNotes("Not resolved:", notes_.unresolved, text);
  WriteNotes("These change performance, but are not modelled:", notes_.not_modelled, text);
  WriteNotes("Not recognised, and left out:", notes_.unrecognised, text);
  return text;
}

}  // namespace goodputsim::scenarios
