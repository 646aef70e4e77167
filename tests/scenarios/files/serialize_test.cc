#include "scenarios/files/serialize.h"

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "google/protobuf/struct.pb.h"
#include "scenarios/files/describe_schema.h"
#include "scenarios/schema/result.pb.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

schema::Result SampleResult() {
  schema::Result result;
  result.set_format(1);
  result.set_seed(9007199254740993);
  result.add_warnings("=</script>\x1b\xff");
  result.mutable_step()->set_time_s(0.1 + 0.2);
  result.mutable_memory()->set_fits(false);
  result.mutable_scenario()->mutable_cluster()->mutable_nic()->set_bandwidth(50e9);
  return result;
}

TEST(Json, FollowsTheContract) {
  const std::string json = ToJson(SampleResult(), JsonStyle::kOneLine);
  EXPECT_THAT(json, HasSubstr(R"("seed":9007199254740993,)"));
  EXPECT_THAT(json, HasSubstr(R"("ranks":0,)"));
  EXPECT_THAT(json, HasSubstr(R"("fits":false)"));
  EXPECT_THAT(json, HasSubstr(R"("time_s":0.30000000000000004)"));
  EXPECT_THAT(json, HasSubstr(R"("scenario":{"cluster":{"nic":{"bandwidth":"50 GB/s"}}})"));
  EXPECT_THAT(json, HasSubstr(R"(["=\u003c/script>\u001B\ufffd"])"));
  EXPECT_THAT(json, Not(HasSubstr("\"run\"")));
}

TEST(Json, ReadsBackToTheSameBytes) {
  schema::Result result = SampleResult();
  result.set_warnings(0, "é\u00A0\"a\"\n");
  result.mutable_step()->set_time_s(INFINITY);
  EXPECT_THAT(ToJson(result), HasSubstr("\"time_s\": null"));
  schema::Result again;
  ASSERT_EQ(FromJson(ToJson(result), "r.json", again), absl::OkStatus());
  EXPECT_EQ(ToJson(again), ToJson(result));
}

TEST(Json, RefusesANewerFormatByName) {
  schema::Result result;
  EXPECT_THAT(FromJson(R"({"novelty": 1, "format": 7})", "r.json", result).ToString(),
              HasSubstr("r.json:1: format: this file has format 7"));
  EXPECT_THAT(FromJson(R"({"novelty": 1})", "r.json", result).ToString(), HasSubstr("unknown key"));
}

TEST(Json, WritesFreeFormValuesPlainlyAndSorted) {
  google::protobuf::Struct values;
  auto& fields = *values.mutable_fields();
  auto& list = *fields["b"].mutable_list_value();
  list.add_values()->set_number_value(1);
  list.add_values()->set_string_value("x");
  list.add_values()->set_null_value(google::protobuf::NULL_VALUE);
  fields["a"].mutable_struct_value();
  fields["c"].set_bool_value(true);
  EXPECT_EQ(ToJson(values, JsonStyle::kOneLine), "{\"a\":{},\"b\":[1,\"x\",null],\"c\":true}\n");
}

TEST(Yaml, QuotesWhatWouldChangeItsMeaning) {
  for (const char* text : {"", "null", "no", "1e3", "007", "a: b", "a #b", "- a", "*a", "{", "a\nb",
                           " a", "~", "<<", "2025-01-01", "a,b", "é\u00A0😀\u2028\x7F\t"}) {
    Node map = Node::Of(Node::Kind::kMap);
    map.Add(text, Node::Of(Node::Kind::kString, text));
    const absl::StatusOr<Node> again = ParseYaml(ToYaml(map), "t");
    ASSERT_TRUE(again.ok()) << again.status();
    EXPECT_EQ(ToJson(*again), ToJson(map));
  }
}

TEST(Yaml, PutsScalarsOnOneLineWhereTheyFit) {
  const std::string word(90, 'w');
  const std::string text =
      "a:\n  b: {c: 1.50, d: \"no\"}\n  long:\n    f: " + word + "\n    g: []\nh: [1, 2]\n";
  EXPECT_EQ(ToYaml(*ParseYaml(text, "t")), text);
}

TEST(Json, KeepsSpellingsAndPutsNumbersOnOneLine) {
  const std::string text = "[\n  [1e3, 1.50],\n  [\n    \"a\"\n  ],\n  {}\n]\n";
  EXPECT_EQ(ToJson(*ParseJson(text, "t")), text);
}

TEST(Csv, FlattensAndAlignsRows) {
  const Node rows = *ParseYaml("[{a: {b: 1}, scenario: {x: 1}}, {c: ['=x', y], a: {b: -2}}]", "t");
  EXPECT_EQ(ToCsv(rows.children), "a.b,c\n1,\n-2,'=x | y\n");
}

TEST(Schema, DescribesKeysForEditorsAndPeople) {
  const auto root = ParseJson(JsonSchema(*schema::Scenario::descriptor()), "schema");
  ASSERT_TRUE(root.ok()) << root.status();
  const Node* fabric = root->Find("definitions")->Find("goodputsim.schema.Fabric");
  EXPECT_THAT(ToJson(*fabric->Find("properties")->Find("routing")), HasSubstr("\"ecmp\""));
  EXPECT_THAT(ReferencePage(*schema::Scenario::descriptor()),
              HasSubstr("| `routing` | `adaptive`, `ecmp`, `spray`, `valiant` | `adaptive` |"));
}

}  // namespace
}  // namespace goodputsim::scenarios
