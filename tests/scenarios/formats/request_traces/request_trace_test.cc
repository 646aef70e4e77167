// All traces here are synthetic.
#include "scenarios/formats/request_traces/request_trace.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_replace.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/text_file.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Rows = std::vector<std::tuple<double, int, int>>;

constexpr char kAzure[] =
    "TIMESTAMP,ContextTokens,GeneratedTokens\n"
    "2024-02-29 23:59:59.250000+00:00,100,10\n"
    "2024-03-01 00:00:00+00:00,200,20\n"
    "2024-03-01 00:00:01.5000009,300,30\n"
    "2024-03-01 00:00:02+00:00,400,0\n";
constexpr char kBurstGpt[] =
    "Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type\n"
    "10,a1,3,ChatGPT,100,10,110,Conversation log\n"
    "20,,1,GPT-4,200,0,200,API log\n"
    "30,,2,GPT-4,300,30,330,API log\n"
    "45.5,a1,2,GPT-4,400,40,440,Conversation log\n";
constexpr char kEveryTenSeconds[] =
    "arrival_s,input_tokens,output_tokens\n0,1,1\n10,2,1\n20,3,1\n30,4,1\n";

absl::StatusOr<RequestTraceFile> TryToRead(const std::string& bytes, const schema::Load& load) {
  return ParseRequestTrace(DecodeText(bytes, "t").value(), "t", load);
}

RequestTraceFile Read(const std::string& bytes, const schema::Load& load = {}) {
  const absl::StatusOr<RequestTraceFile> file = TryToRead(bytes, load);
  EXPECT_TRUE(file.ok()) << file.status();
  return file.value_or(RequestTraceFile());
}

Rows RowsOf(const RequestTraceFile& file) {
  Rows rows;
  for (const sim::RecordedRequest& request : file.trace.requests) {
    rows.emplace_back(request.arrival_s, request.input_tokens, request.output_tokens);
  }
  return rows;
}

std::vector<int32_t> PiecesOf(const RequestTraceFile& file, size_t index) {
  const sim::RecordedRequest& request = file.trace.requests.at(index);
  const auto first = file.trace.pieces.begin() + request.first_piece;
  return {first, first + request.piece_count};
}

TEST(RequestTrace, AzureIsTheSameByTheShortcutAndAsATable) {
  for (const std::string& text :
       {std::string(kAzure), absl::StrReplaceAll(kAzure, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(kAzure, {{",", ";"}}), absl::StrCat("A title\n\n", kAzure),
        absl::StrReplaceAll(kAzure, {{",300,", ",300.0,"}})}) {
    const RequestTraceFile file = Read(text);
    EXPECT_EQ(RowsOf(file), (Rows{{0, 100, 10}, {0.75, 200, 20}, {2.25, 300, 30}})) << text;
    EXPECT_EQ(DescribeRecords(file.counts),
              "4 rows: 3 read, 1 skipped (1 failed, with no output), 0 not understood.");
    EXPECT_THAT(file.warnings, IsEmpty());
  }
}

TEST(RequestTrace, BurstGptSkipsFailuresAndWarnsOfMixedModels) {
  const RequestTraceFile file = Read(kBurstGpt);
  EXPECT_EQ(RowsOf(file), (Rows{{0, 100, 10}, {20, 300, 30}, {35.5, 400, 40}}));
  EXPECT_THAT(file.warnings, ElementsAre(AllOf(HasSubstr("ChatGPT, GPT-4"),
                                               HasSubstr("serving.load.trace_model"))));
}

TEST(RequestTrace, OneModelIsChosenInAnyLetterCase) {
  schema::Load load;
  load.set_trace_model("gpt-4");
  const RequestTraceFile file = Read(kBurstGpt, load);
  EXPECT_EQ(RowsOf(file), (Rows{{0, 300, 30}, {15.5, 400, 40}}));
  EXPECT_THAT(DescribeRecords(file.counts), HasSubstr("2 read, 2 skipped (1 of other models, 1 f"));
  EXPECT_THAT(file.warnings, IsEmpty());

  load.set_trace_model("GPT-5");
  const absl::Status unknown = TryToRead(kBurstGpt, load).status();
  EXPECT_EQ(KeyOf(unknown), "serving.load.trace_model");
  EXPECT_THAT(std::string(unknown.message()), HasSubstr("Use one of: ChatGPT, GPT-4."));
  EXPECT_THAT(std::string(TryToRead(kAzure, load).status().message()), HasSubstr("no models"));
}

TEST(RequestTrace, MooncakesIdsAreNumberedDenselyAndFollowThePrefix) {
  const RequestTraceFile file = Read(R"(# A comment.
{"timestamp": 3000, "input_length": 600, "output_length": 1, "hash_ids": [18446744073709551615, 7]}
{"timestamp": 3000, "input_length": 513, "output_length": 2, "hash_ids": [18446744073709551615, 9]}
{"timestamp": 3000, "input_length": 1024, "output_length": 3, "hash_ids": [18446744073709551614, 7]}
{"timestamp": 500, "input_length": 700, "output_length": 4, "hash_ids": [18446744073709551615]}
{"timestamp": 4500, "input_length": 9, "output_length": 5, "delay": 1}
)");
  EXPECT_EQ(RowsOf(file),
            (Rows{{0, 700, 4}, {2.5, 600, 1}, {2.5, 513, 2}, {2.5, 1024, 3}, {4, 9, 5}}));
  EXPECT_THAT(PiecesOf(file, 0), ElementsAre(0, 5));
  EXPECT_THAT(PiecesOf(file, 1), ElementsAre(0, 1));
  EXPECT_THAT(PiecesOf(file, 2), ElementsAre(0, 2));
  EXPECT_THAT(PiecesOf(file, 3), ElementsAre(3, 4));
  EXPECT_THAT(PiecesOf(file, 4), IsEmpty());
  EXPECT_THAT(file.warnings, ElementsAre("t: these keys are not read: delay."));
}

TEST(RequestTrace, TimesMayBeSpelledAsInAFailureTrace) {
  for (const char* text : {
           "arrival,input_tokens,output_tokens\n0,5,6\n1.5 min,7,8\n",
           "Output tokens;Time (ms);Input tokens\n6;500;5\n8;90500,0;7\n",
           "time,input_tokens,output_tokens\n1740888000,5,6\n1740888090,7,8\n",
           "time,input_tokens,output_tokens\n25/3/2025 10:01:30,7,8\n25/3/2025 10:00,5,6\n",
           R"([{"timestamp": 0, "input_length": 5, "output_length": 6},
               {"timestamp": 9e4, "input_length": 7, "output_length": 8}])",
       }) {
    EXPECT_EQ(RowsOf(Read(text)), (Rows{{0, 5, 6}, {90, 7, 8}})) << text;
  }
}

TEST(RequestTrace, TiesStayInTheFilesOrder) {
  std::string text = "time_s,input_tokens,output_tokens\n";
  Rows expected(200);
  for (int i = 0; i < 200; ++i) {
    absl::StrAppend(&text, 1 - i % 2, ",", i + 1, ",1\n");
    expected[(1 - i % 2) * 100 + i / 2] = {1 - i % 2, i + 1, 1};
  }
  EXPECT_EQ(RowsOf(Read(text)), expected);
}

TEST(RequestTrace, DurationCountsAfterTheSpeedup) {
  schema::Load load;
  load.set_speedup(4);
  load.set_duration(6);
  const RequestTraceFile file = Read(kEveryTenSeconds, load);
  EXPECT_EQ(RowsOf(file), (Rows{{0, 1, 1}, {2.5, 2, 1}, {5, 3, 1}}));
  EXPECT_THAT(DescribeRecords(file.counts), HasSubstr("3 read, 1 skipped (1 beyond load.duration"));
  EXPECT_THAT(file.warnings, IsEmpty());
  load.set_duration(60);
  EXPECT_THAT(Read(kEveryTenSeconds, load).warnings, ElementsAre(HasSubstr("after 7.50 s")));
}

TEST(RequestTrace, TakesTheFirstRequestsAndWarnsOfTooFew) {
  schema::Load load;
  load.set_requests(2);
  EXPECT_EQ(RowsOf(Read(kEveryTenSeconds, load)), (Rows{{0, 1, 1}, {10, 2, 1}}));
  load.set_requests(5);
  EXPECT_THAT(Read(kEveryTenSeconds, load).warnings, ElementsAre(HasSubstr("has only 4")));
}

TEST(RequestTrace, ErrorsNameThePlaceAndTheKey) {
  const std::string head = "time,input_tokens,output_tokens\n";
  const std::string line = R"({"timestamp": 0, "input_length": 5, "output_length": 6)";
  const std::pair<std::string, const char*> cases[] = {
      {"", "t:1: the file is empty"},
      {head, "no request to replay"},
      {head + "0,5,0\n", "1 failed, with no output"},
      {"time,tokens\n0,5\n", "t:1: the column input_tokens is missing"},
      {head + "0,5,6\n12,5,6\n", "t:3: time: 12 needs a unit"},
      {head + "0,-5,6\n", "t:2: input_tokens: -5 is out of range"},
      {head + "0,5,1e9\n", "t:2: output_tokens: 1000000000 is out of range"},
      {head + "0,5,6\n2025-03-02 04:11,5,6\n", "t:3: time: 2025-03-02 04:11 is a date"},
      {head + "1970-01-01,5,6\n2025-03-02,5,6\n", "Check the earliest and the latest time"},
      {absl::StrCat(kAzure, "2024-03-01 00:00:03+00:00,40"), "t:6: generatedtokens: the value is"},
      {line + "}\n\n" + line, "t:3: not valid JSON"},
      {line + R"(, "hash_ids": [1, 2]})", "t:1: hash_ids: 5 tokens need 1, but the list has 2"},
      {R"({"input_length": 5})", "t:1: timestamp is missing"},
      {R"({"timestamp": NaN})", "t:1: timestamp: NaN is no time"}};
  for (const auto& [text, message] : cases) {
    const absl::Status status = TryToRead(text, {}).status();
    EXPECT_THAT(std::string(status.message()), HasSubstr(message)) << text;
    EXPECT_EQ(KeyOf(status), "serving.load.trace") << text;
  }
}

class OneHugeFile : public FileSource {
 public:
  FileKind KindOf(const std::string& /*path*/) const override { return FileKind::kFile; }
  int64_t SizeOf(const std::string& /*path*/) const override { return int64_t{3} << 30; }
  std::vector<std::string> List(const std::string& /*folder*/) const override { return {}; }
  absl::StatusOr<std::string> Read(const std::string& /*path*/, int64_t /*most*/) const override {
    return absl::InternalError("it was read");
  }
};

TEST(RequestTrace, TooLargeAFileIsRefusedUnread) {
  const OneHugeFile files;
  const UseFiles use(files);
  schema::Load load;
  load.set_trace("week.csv");
  EXPECT_THAT(std::string(ReadRequestTrace(load).status().message()),
              AllOf(HasSubstr("week.csv: the file has 3.00 GiB"), HasSubstr("head -n")));
}

}  // namespace
}  // namespace goodputsim::scenarios
