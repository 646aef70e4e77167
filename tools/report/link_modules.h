// Joins JavaScript modules into one script, so that a page is one file and its build needs no
// bundler.
//
// Each module becomes a function that runs once, after those that it imports, and returns its
// exports. Only these forms are understood, at the start of a line; ESLint refuses the others:
//
//   import { a, b } from '../lib/x.js';
//   export function name   export const name   export class name
#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"

namespace goodputsim::tools {

// A script that defines `modules`, with the exports of `entry` and of all it needs, by path.
std::string LinkModules(const std::map<std::string, absl::string_view>& files,
                        const std::string& entry);

}  // namespace goodputsim::tools
