#include "scenarios/formats/launch_scripts/draft.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/schema/scenario.pb.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kCommentColumn = 36;
constexpr size_t kMostInCaveat = 12;
constexpr size_t kMostDoubts = 1'000;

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

bool IsWithin(const std::string& key, const std::string& section) {
  return key == section || absl::StartsWith(key, section + ".");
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
  for (Entry& whole : entries_) {
    if (absl::StartsWith(entry.key, whole.key + ".")) whole.key += ".extends";
  }
  const auto found = std::ranges::find(entries_, entry.key, &Entry::key);
  (found == entries_.end() ? entries_.emplace_back() : *found) = std::move(entry);
}

void Draft::Set(const std::string& key, const absl::AlphaNum& value, const std::string& origin) {
  Put({key, std::string(value.Piece()), origin});
}

void Draft::SetDefault(const std::string& key, const absl::AlphaNum& value,
                       const std::string& origin) {
  Put({key, std::string(value.Piece()), origin, State::kSet, true});
}

void Draft::SetSwitch(const std::string& key, bool on, const std::string& origin) {
  Set(key, on ? "true" : "false", origin);
}

void Draft::Assume(const std::string& key, const absl::AlphaNum& value, const std::string& why) {
  Put({key, std::string(value.Piece()), why, State::kAssumed});
}

void Draft::Substitute(const std::string& key, const absl::AlphaNum& value,
                       const std::string& why) {
  Put({key, std::string(value.Piece()), why, State::kSubstituted});
}

void Draft::FillIn(const std::string& key, const std::string& why) {
  Put({key, "FILL_IN", why, State::kToFillIn});
}

std::optional<std::string> Draft::Find(const std::string& key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end() || found->state != State::kSet) return std::nullopt;
  return found->value;
}

std::optional<int64_t> Draft::FindCount(const std::string& key) const {
  int64_t count = 0;
  return absl::SimpleAtoi(Find(key).value_or(""), &count) ? std::optional(count) : std::nullopt;
}

bool Draft::IsDefault(const std::string& key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found != entries_.end() && found->is_default;
}

void Draft::Unresolved(const std::string& phrase) {
  if (notes_.unresolved.size() < kMostDoubts &&
      std::ranges::count(notes_.unresolved, phrase) == 0) {
    notes_.unresolved.push_back(phrase);
  }
}

void Draft::NotModelled(const std::string& what, absl::string_view effects,
                        absl::string_view instead) {
  const std::string note =
      absl::StrCat(what, ": could change ", effects, instead.empty() ? "" : "; ", instead);
  if (!noted_.insert(note).second) return;
  notes_.not_modelled.push_back(note);
  left_out_[std::string(effects)].push_back(what);
}

void Draft::Unrecognised(const std::string& phrase) {
  if (noted_.insert(phrase).second) notes_.unrecognised.push_back(phrase);
}

void Draft::AddCaveats(const std::string& model_key) {
  std::vector<std::string> caveats;
  const auto add = [&](absl::string_view start, std::vector<std::string> items) {
    if (items.size() > kMostInCaveat) {
      items[kMostInCaveat - 1] = absl::StrCat(items.size() - kMostInCaveat + 1, " more");
      items.resize(kMostInCaveat);
    }
    if (!items.empty()) caveats.push_back(absl::StrCat(start, absl::StrJoin(items, "; "), "."));
  };
  for (const auto& [effects, items] : left_out_) {
    add(absl::StrCat("Its import left out what could change ", effects, ": "), items);
  }
  add("Its import did not recognise what could change anything: ", notes_.unrecognised);
  add("Its import is in doubt: ", notes_.unresolved);
  bool has_model = false;
  for (const Entry& entry : entries_) {
    const bool of_model = absl::StartsWith(entry.key, model_key + ".");
    has_model |= of_model;
    if (entry.state == State::kSubstituted || (entry.state == State::kAssumed && of_model)) {
      add("Its import assumed ",
          {absl::StrCat(entry.key, " ", entry.value, " (", entry.comment, ")")});
    }
  }
  const std::optional<std::string> whole = Find(model_key);
  if (caveats.empty() || (!has_model && !whole) || Find(model_key + ".caveats")) return;
  // A list replaces the one of the model that it extends.
  const std::string base = whole.value_or(Find(model_key + ".extends").value_or("{}"));
  if (const auto model = ParseSection<schema::Model>(base, "model"); model.ok()) {
    caveats.insert(caveats.begin(), model->caveats().begin(), model->caveats().end());
  }
  for (std::string& caveat : caveats) caveat = QuoteForYaml(caveat);
  if (!whole || !absl::StartsWith(*whole, "{")) {
    Set(model_key + ".caveats", absl::StrCat("\n      - ", absl::StrJoin(caveats, "\n      - ")));
  } else if (!absl::StrContains(*whole, "caveats")) {
    Set(model_key, absl::StrCat("{caveats: ", YamlList(caveats), ", ", whole->substr(1)), "--set");
  }
}

void Draft::Remove(const std::string& key) {
  std::erase_if(entries_, [&](const Entry& entry) { return IsWithin(entry.key, key); });
}

bool Draft::Has(const std::string& key) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return IsWithin(entry.key, key); });
}

void Draft::CopyFrom(const Draft& other, const std::string& from, const std::string& key) {
  const auto found = std::ranges::find(other.entries_, from, &Entry::key);
  if (found != other.entries_.end()) Put({key, found->value, found->comment, found->state});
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
    } else if (entry.state != State::kSet) {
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
    const bool assumed = entry.state == State::kAssumed || entry.state == State::kSubstituted;
    std::string line =
        absl::StrCat(indent, name, absl::StartsWith(entry.value, "\n") ? ":" : ": ", entry.value);
    if (!entry.comment.empty()) {
      line.resize(std::max(line.size() + 2, kCommentColumn), ' ');
      absl::StrAppend(&line, "# ", assumed ? "ASSUMED: " : "", OnOneLine(entry.comment));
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
