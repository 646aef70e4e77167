# shellcheck shell=bash
# Sourced from the repository's root: installs what the browser's build needs beyond apt's packages.
source tools/report/dev/set_up.sh

# Debian 12's Emscripten, 3.1.6, has a C++ library without ranges.
EMSCRIPTEN_VERSION=4.0.9
WEB_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/goodputsim/web
EMSCRIPTEN=$WEB_CACHE/emscripten-$EMSCRIPTEN_VERSION
LIBRARIES=$WEB_CACHE/libraries

install_emscripten() {
  local conda
  [[ -e $EMSCRIPTEN/installed ]] && return
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The browser's build takes Emscripten $EMSCRIPTEN_VERSION from conda-forge. Install" \
      'micromamba, mamba or conda, and run this again.' >&2
    return 1
  fi
  echo "Installing Emscripten $EMSCRIPTEN_VERSION in $EMSCRIPTEN (2 GB)." >&2
  rm -rf "$EMSCRIPTEN"
  "$conda" create --yes --quiet --prefix "$EMSCRIPTEN" --override-channels --channel conda-forge \
    "emscripten=$EMSCRIPTEN_VERSION" >&2 && touch "$EMSCRIPTEN/installed"
}

# Debian's sources of the libraries that the native program links, in the same versions. apt works
# on a private copy of its lists, so the system's are untouched.
fetch_libraries() (
  local wanted list name
  wanted=$(dpkg-query -W -f '${source:Package}=${source:Version} ' \
    libabsl-dev libprotobuf-dev libyaml-dev zlib1g-dev)
  [[ $(cat "$LIBRARIES/installed" 2>/dev/null) == "$wanted" ]] && return
  rm -rf "$LIBRARIES" "$WEB_CACHE"/objects-*
  mkdir -p "$LIBRARIES"/{apt/{sources,lists/partial,cache},headers}
  cd "$LIBRARIES/apt" || return
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $list ]] || continue
    sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"sources/${list##*/}"
  done
  local apt=(apt-get -qq -oDir::Etc::SourceList=/dev/null "-oDir::Etc::SourceParts=$PWD/sources"
    "-oDir::State::Lists=$PWD/lists" "-oDir::Cache=$PWD/cache" "-oAPT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || echo 'Going on with the lists that could be fetched.' >&2
  for name in $wanted; do
    # Once a package has had an update, Debian keeps only that.
    "${apt[@]}" source --download-only "$name" >&2 ||
      "${apt[@]}" source --download-only "${name%%=*}" >&2 || return
    dpkg-source -q --extract "${name%%=*}"_*.dsc "../${name%%=*}" >/dev/null 2>&1 || return
  done
  ln -s /usr/include/{boost,CLI,nlohmann,rapidjson,toml++} ../headers
  echo "$wanted" >../installed
)

install_site_libraries() {
  install_npm_packages tools/web
}

install_web_test_tools() {
  install_report_tools && install_site_libraries && install_browser || return
  [[ -n ${FIREFOX:-} ]] || install_packages firefox-esr
}
