#include "scenarios/files/text/text_file.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/locale/utf.hpp>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

absl::StatusOr<std::string> FromUtf16(absl::string_view bytes, bool big_endian,
                                      absl::string_view name) {
  if (bytes.size() % 2 != 0) {
    return BadInput("", name, ": the file is UTF-16 but ends within a character. Save it again.");
  }
  const auto load = big_endian ? boost::endian::load_big_u16 : boost::endian::load_little_u16;
  std::u16string units;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    units.push_back(load(reinterpret_cast<const unsigned char*>(&bytes[at])));
  }
  std::string text;
  for (auto at = units.begin(); at != units.end();) {
    auto next = at;
    const auto letter = boost::locale::utf::utf_traits<char16_t>::decode(next, units.end());
    const bool valid = boost::locale::utf::is_valid_codepoint(letter);
    Utf8::encode(valid ? letter : U'\uFFFD', std::back_inserter(text));
    at = valid ? next : at + 1;
  }
  return text;
}

// Text in a Latin script has a zero in every other byte of its UTF-16.
bool HasZerosAt(absl::string_view bytes, size_t parity) {
  const size_t pairs = std::min<size_t>(bytes.size() / 2, 256);
  size_t zeros = 0;
  for (size_t i = 0; i < pairs; ++i) {
    zeros += bytes[2 * i + parity] == 0 && bytes[2 * i + 1 - parity] != 0 ? 1 : 0;
  }
  return 2 * zeros > pairs;
}

// iconv is of no use here: a static program lacks its tables, which are shared libraries.
char32_t FromWindows1252(unsigned char byte) {
  constexpr std::array<char16_t, 32> kWindows1252 = {
      0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
      0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
      0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
  return byte < 0xA0 ? kWindows1252[byte - 0x80] : byte;
}

// Keeps what is UTF-8, and puts `substitute` of any other byte in its place.
std::string RepairUtf8(std::string text, char32_t (*substitute)(unsigned char)) {
  std::string repaired;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const size_t length = byte < 0x80 ? 1 : CharacterLength(absl::string_view(text).substr(at));
    if (length > 0) {
      at += length;
      continue;
    }
    repaired.append(text, copied, at - copied);
    Utf8::encode(substitute(byte), std::back_inserter(repaired));
    copied = ++at;
  }
  if (copied == 0) return text;
  repaired.append(text, copied);
  return repaired;
}

// The colour codes of a terminal, as in a saved log.
void RemoveColourCodes(std::string& text) {
  size_t kept = text.find('\x1B');
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\x1B' && text[at + 1] == '[') {
      const size_t end = text.find_first_not_of("0123456789;", at + 2);
      if (end != std::string::npos && (text[end] == 'm' || text[end] == 'K')) {
        at = end;
        continue;
      }
    }
    text[kept++] = text[at];
  }
  text.resize(kept);
}

// The ``` lines around text copied from Markdown. Line numbers stay as they are.
void RemoveFence(std::string& text) {
  const size_t open = text.find_first_not_of(" \n");
  if (open == std::string::npos || text.compare(open, 3, "```") != 0) return;
  const size_t body = text.find('\n', open);
  const size_t close = text.rfind("\n```");
  if (close == std::string::npos || close < body ||
      text.find_first_not_of("` \n", close) != std::string::npos) {
    return;
  }
  text.resize(close + 1);
  text.erase(open, body - open);
}

}  // namespace

size_t CharacterLength(absl::string_view text) {
  const char* end = text.begin();
  return boost::locale::utf::is_valid_codepoint(Utf8::decode(end, text.end())) ? end - text.begin()
                                                                               : 0;
}

std::string ReplaceMalformed(std::string text) {
  return RepairUtf8(std::move(text), [](unsigned char) { return U'\uFFFD'; });
}

absl::StatusOr<std::string> DecodeText(std::string bytes, absl::string_view name) {
  if (absl::StartsWith(bytes, "\x1F\x8B")) {
    return BadInput("", name, ": the file is compressed. Unpack it with gunzip first.");
  }
  if (absl::StartsWith(bytes, "PK\x03\x04") || absl::StartsWith(bytes, "\xD0\xCF\x11\xE0")) {
    return BadInput("", name, ": the file is a workbook or an archive. Save it as CSV or text.");
  }
  const bool big_endian = absl::StartsWith(bytes, "\xFE\xFF") || HasZerosAt(bytes, 0);
  if (big_endian || absl::StartsWith(bytes, "\xFF\xFE") || HasZerosAt(bytes, 1)) {
    ASSIGN_OR_RETURN(bytes, FromUtf16(bytes, big_endian, name));
  }
  size_t marks = 0;
  while (bytes.compare(marks, 3, "\xEF\xBB\xBF") == 0) marks += 3;
  bytes.erase(0, marks);
  if (absl::EndsWith(bytes, "\x1A")) bytes.pop_back();  // The end-of-file mark of DOS.
  // CR CR LF is what a second conversion to Windows line ends leaves.
  absl::StrReplaceAll({{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}}, &bytes);
  if (const size_t zero = bytes.find('\0'); zero != std::string::npos) {
    const auto lines = std::count(bytes.data(), bytes.data() + zero, '\n');
    return BadInput("", name, ":", lines + 1,
                    ": a zero byte shows that this is not text. Save the file as UTF-8.");
  }
  std::string text = RepairUtf8(std::move(bytes), FromWindows1252);
  if (absl::StrContains(text, '\xA0')) absl::StrReplaceAll({{"\u00A0", " "}}, &text);
  RemoveColourCodes(text);
  RemoveFence(text);
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(std::string bytes, Files().Read(path, max_bytes));
  return DecodeText(std::move(bytes), NameOfFile(path));
}

}  // namespace goodputsim::scenarios
