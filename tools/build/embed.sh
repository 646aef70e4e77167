#!/bin/bash
# Writes a C++ table of files, sorted by path. Paths are given relative to the folder PACKAGE.
# Usage: embed.sh FUNCTION PACKAGE OUT.h OUT.cc FILE...
set -euo pipefail
signature="const std::map<std::string, absl::string_view>& $1()"
package=$2 header=$3 source=$4
shift 4
includes=$'#include <map>\n#include <string>\n#include "absl/strings/string_view.h"'
printf '#pragma once\n%s\nnamespace goodputsim {\n%s;\n}\n' "$includes" "$signature" >"$header"
{
  printf '%s\nnamespace goodputsim {\n%s {\n' "$includes" "$signature"
  printf 'static const std::map<std::string, absl::string_view> files = {\n'
  for file in "$@"; do
    printf '{"%s", absl::string_view(""\n' "${file##*"$package"/}"
    od -An -v -tx1 -w64 "$file" | sed 's/ /\\x/g; s/.*/"&"/'
    printf ', %d)},\n' "$(wc -c <"$file")"
  done
  printf '};\nreturn files;\n}\n}\n'
} >"$source"
