# Sourced by the scripts in this folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$root/.venv/bin/python
cache=${XDG_CACHE_HOME:-$HOME/.cache}/webmux

fail() {
  echo "$*" >&2
  exit 1
}

# set_up [GROUP...]: .venv with these dependency groups.
set_up() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "webmux needs Python 3.11 or newer as python3."
  python3 "$root/tools/setup_environment.py" "$@"
}

# The headless shell only makes things quicker, so a system without its package does without.
need_chromium() {
  need chromium:chromium
  (need chromium-headless-shell:chromium-headless-shell) || true
}

# need COMMAND:PACKAGE...: install what is missing, from Debian's packages.
need() {
  local pair missing=() as_root=()
  for pair; do
    PATH=$PATH:/usr/sbin command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  command -v apt-get >/dev/null || fail "Install these first: ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}
