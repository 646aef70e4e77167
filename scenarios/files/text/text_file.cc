#include "scenarios/files/text/text_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

void AppendCharacter(char32_t code, std::string& out) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> kLeads = {0x00, 0xC0, 0xE0, 0xF0};
  out.push_back(static_cast<char>(kLeads[trailing] | code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    out.push_back(static_cast<char>(0x80 | (code >> (6 * i) & 0x3F)));
  }
}

absl::StatusOr<std::string> FromUtf16(absl::string_view bytes, bool big_endian,
                                      absl::string_view name) {
  if (bytes.size() % 2 != 0) {
    return BadInput("", name, ": the file is UTF-16 but ends within a character. Save it again.");
  }
  const auto unit = [&](size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    AppendCharacter(code >> 11 == 0x1B ? 0xFFFD : code, text);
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

// Keeps what is UTF-8, and reads any other byte as Windows-1252.
std::string RepairUtf8(std::string text) {
  constexpr std::array<char16_t, 32> kWindows1252 = {
      0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
      0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
      0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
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
    AppendCharacter(byte < 0xA0 ? kWindows1252[byte - 0x80] : byte, repaired);
    copied = ++at;
  }
  if (copied == 0) return text;
  repaired.append(text, copied);
  return repaired;
}

void UnifyLineEnds(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
      continue;
    }
    // CR CR LF is what a second conversion to Windows line ends leaves.
    if (text.compare(at, 3, "\r\r\n") == 0) ++at;
    if (text.compare(at, 2, "\r\n") == 0) ++at;
    text[kept++] = '\n';
  }
  text.resize(kept);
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

absl::Status TooLarge(const std::string& name, int64_t max_bytes) {
  return BadInput("", name, ": the file is larger than the limit of ",
                  FormatBinaryBytes(static_cast<double>(max_bytes)),
                  " for its kind. Check that it is the right file.");
}

}  // namespace

size_t CharacterLength(absl::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (length == 0 || text.size() < length) return 0;
  char32_t code = lead & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const char32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  return code < least || code > 0x10FFFF || code >> 11 == 0x1B ? 0 : length;
}

std::string NameOfFile(const std::string& path) { return path == "-" ? "<stdin>" : path; }

absl::StatusOr<std::string> ReadBinaryFile(const std::string& path, int64_t max_bytes) {
  const std::string name = NameOfFile(path);
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) {
    return BadInput("", name, ": cannot be read: ", std::strerror(errno), ". Check the path.");
  }
  std::string bytes;
  struct stat facts = {};
  if (fstat(fileno(file), &facts) == 0) {
    if (S_ISDIR(facts.st_mode)) return BadInput("", name, ": is a folder. Name a file in it.");
    if (facts.st_size > max_bytes) return TooLarge(name, max_bytes);
    bytes.reserve(static_cast<size_t>(facts.st_size));
  }
  std::array<char, 1 << 16> block;
  while (const size_t count = std::fread(block.data(), 1, block.size(), file)) {
    if (std::cmp_greater(bytes.size() + count, max_bytes)) return TooLarge(name, max_bytes);
    bytes.append(block.data(), count);
  }
  if (std::ferror(file) != 0) {
    return BadInput("", name, ": cannot be read: ", std::strerror(errno), ".");
  }
  return bytes;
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
  UnifyLineEnds(bytes);
  if (const size_t zero = bytes.find('\0'); zero != std::string::npos) {
    const auto lines = std::count(bytes.data(), bytes.data() + zero, '\n');
    return BadInput("", name, ":", lines + 1,
                    ": a zero byte shows that this is not text. Save the file as UTF-8.");
  }
  std::string text = RepairUtf8(std::move(bytes));
  if (absl::StrContains(text, '\xA0')) absl::StrReplaceAll({{"\u00A0", " "}}, &text);
  RemoveColourCodes(text);
  RemoveFence(text);
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, int64_t max_bytes) {
  ASSIGN_OR_RETURN(std::string bytes, ReadBinaryFile(path, max_bytes));
  return DecodeText(std::move(bytes), NameOfFile(path));
}

}  // namespace goodputsim::scenarios
