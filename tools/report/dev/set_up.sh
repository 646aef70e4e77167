# shellcheck shell=bash
# Sourced from the repository's root: installs the npm tools of tools/report, once per lock file.
source tools/build/set_up.sh

install_npm() {
  command -v npm >/dev/null || install_packages npm
}

# Usage: install_npm_packages FOLDER
install_npm_packages() {
  local installed=$1/node_modules/installed-lock.json
  install_npm || return
  cmp -s "$1/package-lock.json" "$installed" && return
  npm ci --silent --ignore-scripts --no-audit --prefix "$1" && cp "$1/package-lock.json" "$installed"
}

install_report_tools() {
  install_npm_packages tools/report
}

install_browser() {
  [[ -n ${CHROMIUM:-} ]] || install_packages chromium-headless-shell
}

# Runs the scripts whose command lines it reads, and ends with "N passed, N failed".
# Usage: run_node_tests HOW_MANY_AT_ONCE <LINES
run_node_tests() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  xargs -P "$1" -L 1 bash -c 'log=$(node --test-reporter=tap "$@" || echo "not ok - $*"); echo "$log"' _ |
    awk '/^ok /{ passed++ } /^not ok /{ failed++ } !/^ *(#|---|\.\.\.|duration_ms)/
      END { printf "%d passed, %d failed\n", passed, failed; exit failed > 0 }'
}
