#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/catalog.h"
#include "scenarios/files/describe_schema.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/quantity.h"

namespace goodputsim::scenarios {
namespace {

Node Text(std::string text) { return Node::Of(Node::Kind::kString, std::move(text)); }

Node Object(std::initializer_list<std::pair<const char*, Node>> members) {
  Node map = Node::Of(Node::Kind::kMap);
  for (const auto& [name, value] : members) map.Add(name, value);
  return map;
}

Node Array(std::vector<Node> items) {
  Node list = Node::Of(Node::Kind::kList);
  list.children = std::move(items);
  return list;
}

Node OfType(const char* type) { return Object({{"type", Text(type)}}); }

template <typename Words>
Node OneOfWords(const Words& words) {
  Node list = Array({});
  for (const std::string& word : words) list.children.push_back(Text(word));
  return Object({{"enum", list}});
}

// The forms of a preset's name or a file.
std::vector<Node> NameForms(const std::string& presets) {
  const std::vector<std::string> names = CatalogNames(presets);
  if (names.empty()) return {OfType("string")};
  return {OneOfWords(names), OfType("string")};
}

std::vector<Node> NumberForms(const Field& field) {
  const schema::Key& options = OptionsOf(field);
  const schema::Unit unit = options.unit();
  Node bare = OfType(field.cpp_type() == Field::CPPTYPE_DOUBLE ? "number" : "integer");
  const auto number = [](double value) {
    return Node::Of(Node::Kind::kNumber, WriteNumber(value));
  };
  if (options.has_min()) bare.Add("minimum", number(options.min()));
  if (options.has_above()) bare.Add("exclusiveMinimum", number(options.above()));
  if (options.has_max()) bare.Add("maximum", number(options.max()));
  if (unit == schema::PLAIN) return {bare};
  if (unit != schema::COUNT && unit != schema::FRACTION) bare = Object({{"const", number(0)}});
  if (!options.date_key().empty()) return {bare, OfType("string")};
  return {bare, Object({{"type", Text("string")}, {"pattern", Text("^[-+]?[0-9.]")}})};
}

class SchemaBuilder {
 public:
  explicit SchemaBuilder(SchemaKeywords keywords) : keywords_(keywords) {}

  Node Section(const google::protobuf::Descriptor& section, const std::string& presets) {
    Node properties = Object({});
    properties.Add("extends", Object({{"description", Text("A preset or file to start from.")},
                                      {"anyOf", Array(NameForms(presets))}}));
    for (int i = 0; i < section.field_count(); ++i) {
      properties.Add(section.field(i)->name(), Property(*section.field(i)));
    }
    return Object({{"type", Text("object")},
                   {"properties", properties},
                   {"additionalProperties", Node::Of(Node::Kind::kBool, "false")}});
  }

  Node Definitions() const {
    Node all = Object({});
    for (const auto& [name, definition] : definitions_) all.Add(name, definition);
    return all;
  }

 private:
  std::vector<Node> Forms(const Field& field) {
    const schema::Key& options = OptionsOf(field);
    if (field.cpp_type() == Field::CPPTYPE_BOOL) return {OfType("boolean")};
    if (field.cpp_type() == Field::CPPTYPE_STRING) {
      if (options.choices().empty()) return {OfType("string"), OfType("number")};
      if (options.unit() == schema::PLAIN) return {OneOfWords(options.choices())};
      std::vector<Node> forms = NumberForms(field);
      forms.push_back(OneOfWords(options.choices()));
      return forms;
    }
    const google::protobuf::Descriptor* section = field.message_type();
    if (section == nullptr) return NumberForms(field);

    const std::string& name = section->full_name();
    if (definitions_.emplace(name, Node()).second) {
      definitions_[name] = Section(*section, options.presets());
    }
    std::vector<Node> forms = options.shorthand().empty()
                                  ? NameForms(options.presets())
                                  : Forms(*FindField(*section, options.shorthand()));
    forms.push_back(Object({{"$ref", Text("#/definitions/" + name)}}));
    return forms;
  }

  Node Property(const Field& field) {
    const schema::Key& options = OptionsOf(field);
    std::vector<Node> forms = Forms(field);
    if (field.is_repeated()) {
      forms.push_back(
          Object({{"type", Text("array")}, {"items", Object({{"anyOf", Array(forms)}})}}));
    }
    forms.push_back(OfType("null"));
    std::string description = options.doc();
    if (options.unit() != schema::PLAIN) {
      absl::StrAppend(&description, " Such as ", QuantityExample("10", options.unit()), ".");
    }
    Node property = Object({{"description", Text(description)}, {"anyOf", Array(forms)}});
    const absl::StatusOr<Node> fallback = ParseYaml(options.default_(), "default");
    if (fallback.ok() && !fallback->is_null()) property.Add("default", *fallback);
    if (keywords_ == SchemaKeywords::kExtended) AddExtensions(field, property);
    return property;
  }

  static void AddExtensions(const Field& field, Node& property) {
    const std::string& shorthand = OptionsOf(field).shorthand();
    if (!shorthand.empty()) property.Add("x-shorthand", Text(shorthand));
    Node others = Array({});
    for (const Field* other : AlternativesTo(field)) others.children.push_back(Text(other->name()));
    if (!others.children.empty()) property.Add("x-alternatives", others);
  }

  SchemaKeywords keywords_;
  std::map<std::string, Node> definitions_;
};

}  // namespace

std::string JsonSchema(const google::protobuf::Descriptor& document, SchemaKeywords keywords) {
  SchemaBuilder builder(keywords);
  Node root = Object({{"$schema", Text("http://json-schema.org/draft-07/schema#")},
                      {"title", Text("goodputsim " + document.name())}});
  for (Node& member : builder.Section(document, kExampleKind).children) {
    if (member.key == "properties") member.Add("$schema", OfType("string"));
    root.children.push_back(std::move(member));
  }
  root.Add("definitions", builder.Definitions());
  return ToJson(root);
}

}  // namespace goodputsim::scenarios
