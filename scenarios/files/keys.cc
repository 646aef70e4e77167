#include "scenarios/files/keys.h"

#include <deque>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/quantity.h"
#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::Descriptor;

// What other tools call our keys. It is only suggested, so that each key keeps one spelling.
std::string OurWordFor(const std::string& name) {
  constexpr std::pair<const char*, const char*> kWords[] = {
      {"tp", "tensor"},
      {"pp", "pipeline"},
      {"dp", "data"},
      {"cp", "context"},
      {"ep", "expert"},
      {"vpp", "virtual_stages"},
      {"gpu", "accelerator"},
      {"gpus", "accelerators"},
      {"num_gpus", "accelerators"},
      {"gpus_per_node", "accelerators_per_node"},
      {"num_nodes", "nodes"},
      {"topology", "fabric"},
      {"mtbf", "mttf"},
      {"mttr", "repair"},
      {"batch_size", "global_batch"},
      {"seq_len", "sequence_length"},
      {"dtype", "precision"},
      {"num_layers", "layers"},
      {"hidden_size", "hidden"},
      {"vocab_size", "vocab"}};
  for (const auto& [theirs, ours] : kWords) {
    if (NormaliseName(name) == theirs) return ours;
  }
  return name;
}

// The shallowest key of this name, or "".
std::string FindElsewhere(const Descriptor& root, const std::string& name) {
  std::deque<std::pair<const Descriptor*, std::string>> sections = {{&root, ""}};
  std::set<const Descriptor*> seen;
  for (; !sections.empty(); sections.pop_front()) {
    const auto& [section, path] = sections.front();
    if (const Field* field = FindField(*section, name)) return JoinKey(path, field->name());
    for (int i = 0; i < section->field_count(); ++i) {
      const Field& field = *section->field(i);
      const Descriptor* inner = field.message_type();
      if (inner == nullptr || !seen.insert(inner).second) continue;
      sections.emplace_back(inner,
                            JoinKey(path, field.name()) + (field.is_repeated() ? "[0]" : ""));
    }
  }
  return "";
}

}  // namespace

const schema::Key& OptionsOf(const Field& field) {
  return field.options().GetExtension(schema::key);
}

const Field* FindField(const Descriptor& section, absl::string_view name) {
  if (const Field* exact = section.FindFieldByName(std::string(name))) return exact;
  // "storage.write_bandwidth" must not pass for a key "storage_write_bandwidth".
  return absl::StrContains(name, '.') ? nullptr : section.FindFieldByName(NormaliseName(name));
}

std::vector<const Field*> AlternativesTo(const Field& field) {
  std::vector<const Field*> others;
  const std::string& group = OptionsOf(field).group();
  const auto* oneof = field.real_containing_oneof();
  if (group.empty() && oneof == nullptr) return others;
  for (int i = 0; i < field.containing_type()->field_count(); ++i) {
    const Field* other = field.containing_type()->field(i);
    if (other != &field && ((oneof != nullptr && other->containing_oneof() == oneof) ||
                            (!group.empty() && OptionsOf(*other).group() == group))) {
      others.push_back(other);
    }
  }
  return others;
}

bool IsSet(const google::protobuf::Message& message, const Field& field) {
  return field.is_repeated() ? message.GetReflection()->FieldSize(message, &field) > 0
                             : message.GetReflection()->HasField(message, &field);
}

std::string DescribeRange(const schema::Key& options) {
  std::vector<std::string> bounds;
  const auto add = [&](const char* words, double bound) {
    bounds.push_back(words + WriteQuantity(bound, options.unit()));
  };
  if (options.has_min()) add("at least ", options.min());
  if (options.has_above()) add("above ", options.above());
  if (options.has_max()) add("at most ", options.max());
  return absl::StrJoin(bounds, " and ");
}

std::string JoinKey(const std::string& path, absl::string_view name) {
  return absl::StrCat(path, path.empty() ? "" : ".", name);
}

std::string DescribeUnknownKey(const Descriptor& root, const Descriptor& section,
                               const std::string& path, const std::string& name) {
  const std::string unknown = absl::StrCat("unknown key ", JoinKey(path, Excerpt(name)), ".");
  if (!name.empty() && absl::ascii_isdigit(name[0])) {
    return unknown + " Within { }, a comma ends a value: write numbers without commas there.";
  }
  const size_t mark = name.find_first_of(".:=");
  if (mark != std::string::npos && FindField(section, name.substr(0, mark)) != nullptr) {
    return unknown + (name[mark] == '.' ? " In a file, keys nest: write a: {b: 1} for a.b: 1."
                                        : " Put a colon and a space between key and value.");
  }
  std::vector<std::string> names;
  names.reserve(static_cast<size_t>(section.field_count()) + 1);
  for (int i = 0; i < section.field_count(); ++i) names.push_back(section.field(i)->name());
  names.emplace_back("extends");
  const std::string ours = OurWordFor(name);
  if (FindField(section, ours) != nullptr)
    return absl::StrCat(unknown, " Did you mean ", ours, "?");
  const std::string elsewhere = FindElsewhere(root, ours);
  const std::string close = ours == name ? DidYouMean(name, names) : "";
  if (!elsewhere.empty()) {
    return absl::StrCat(unknown, close.empty() ? " Did you mean " : close + " Or ", elsewhere, "?");
  }
  return unknown + SuggestOrList(name, names);
}

}  // namespace goodputsim::scenarios
