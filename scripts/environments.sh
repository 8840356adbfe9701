# Shared by the scripts that run tests in other environments.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/geotoon-dev
mkdir -p "$cache"

install() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  # The lock lets `make -j` run two of these at once.
  $sudo flock "$cache/apt.lock" env DEBIAN_FRONTEND=noninteractive sh -c \
    "apt-get update -qq && apt-get install -y -qq --no-install-recommends $* >/dev/null"
}

conda_environment() {
  local prefix=$1 verb=create
  shift
  [ "$(cat "$prefix/ready" 2>/dev/null)" = "$*" ] && return
  [ ! -d "$prefix/conda-meta" ] || verb=install
  flock "$cache/conda.lock" micromamba $verb --yes --quiet -p "$prefix" -c conda-forge "$@"
  echo "$*" >"$prefix/ready"
}

# Ends the script, successfully, if a program is missing. `make test` lists these at its end.
need() {
  command -v "$1" >/dev/null && return
  echo "Skipped $2, which need $1." | tee -a "${GEOTOON_TEST_SKIPS:-/dev/null}"
  exit 0
}
