# shellcheck shell=bash
# Sourced from the repository's root: installs the npm tools of tools/report, once per lock file.
source tools/build/set_up.sh

install_npm() {
  command -v npm >/dev/null || install_packages npm
}

install_report_tools() {
  local installed=tools/report/node_modules/installed-lock.json
  install_npm || return
  cmp -s tools/report/package-lock.json $installed && return
  npm ci --silent --ignore-scripts --no-audit --prefix tools/report &&
    cp tools/report/package-lock.json $installed
}

install_browser() {
  [[ -n ${CHROMIUM:-} ]] || install_packages chromium-headless-shell
}
