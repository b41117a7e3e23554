# shellcheck shell=bash
# What the scripts share: the download cache, and servers tracked by pid files.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${LEDGERTAP_CACHE:-$HOME/.cache/ledgertap}

# These JVMs are short-lived and share a small machine, so they trade peak speed for a quick start.
small_jvm=(-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData
  -Djava.net.preferIPv4Stack=true)

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

need() {
  command -v "$1" >/dev/null || die "needs $1 on the PATH: $2"
}

# cached NAME RECIPE BUILD...
# Prints a folder of the cache, made by `BUILD... FOLDER` once for each text of RECIPE.
# Concurrent callers wait for one build, and an interrupted build is done again.
cached() (
  folder=$cache/$1-$(cksum <<<"$2" | cut -d' ' -f1)
  if [[ ! -e $folder/.complete ]]; then
    mkdir -p "$cache" && exec 9>"$folder.lock" && flock 9 || exit
    if [[ ! -e $folder/.complete ]]; then
      echo "${0##*/}: preparing $folder" >&2
      rm -rf "$folder"
      "${@:3}" "$folder" >&2 || die "could not prepare $folder"
      touch "$folder/.complete"
    fi
  fi
  echo "$folder"
)

# Prints the folder that holds the jars of scripts/jars/NAME.xml.
jars() {
  need java "install a JDK, 17 or later"
  cached "$1" "$(<"$scripts/jars/$1.xml")" fetch_jars "$scripts/jars/$1.xml"
}

fetch_jars() {
  need mvn "install Maven"
  MAVEN_OPTS="${small_jvm[*]} -Djansi.noreset=true ${MAVEN_OPTS:-}" mvn --batch-mode --quiet --file "$1" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$2"
}

# Prints the folder that holds the programs of conda-forge's package NAME=VERSION.
conda_bin() {
  local prefix
  prefix=$(cached "${1%%=*}" "$1" fetch_conda "$1") && echo "$prefix/bin"
}

fetch_conda() {
  need micromamba "it installs $1 from conda-forge"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$2" "$1"
}

# A server is named by a path without an ending: SERVER.pid and SERVER.log are its files.

# launch SERVER COMMAND...
# The command must mention SERVER, which is how `running` tells it from a reused process id.
launch() {
  "${@:2}" </dev/null >>"$1.log" 2>&1 &
  echo $! >"$1.pid"
}

running() {
  local process
  [[ -s $1.pid ]] && process=$(ps -ww -o args= -p "$(<"$1.pid")") && [[ $process == *"$1"* ]]
}

signal() {
  running "$2" || die "$2 is not running"
  kill -s "$1" "$(<"$2.pid")"
}

# Sends SIGKILL, and returns when the last thread is gone, and with it the ports and file locks.
terminate() {
  local state
  if running "$1"; then
    signal KILL "$1"
    while state=$(ps -o stat=,nlwp= -p "$(<"$1.pid")") && [[ ! $state =~ ^Z.*\ 1$ ]]; do
      sleep 0.02
    done
  fi
  rm -f "$1.pid"
}

# await SERVER CONDITION...
# Fails with the end of the server's log if it exits, or the condition stays false for too long.
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    sleep 0.1
    if ! running "$1" || ((SECONDS > deadline)); then
      tail -n 30 "$1.log" >&2
      terminate "$1"
      die "the server did not come up; see $1.log"
    fi
  done
}

# Another server on the same port would answer in place of the one being started.
require_free_ports() {
  local port
  for port; do
    if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
      die "port $port is in use; stop its owner or choose another base port"
    fi
  done
}

# `stop` deletes a server's folder, so only an empty folder is taken, and it is marked as ours.
claim_folder() {
  [[ -e $1/.ledgertap-server || -z $(ls -A "$1" 2>/dev/null) ]] || die "$1 holds other files"
  mkdir -p "$1"
  touch "$1/.ledgertap-server"
}

remove_folder() {
  if [[ -e $1/.ledgertap-server ]]; then rm -rf "$1"; fi
}

# Prints NAME=VALUE arguments as lines for a shell to `eval`.
print_exports() {
  local pair value
  for pair; do
    value=${pair#*=}
    echo "export ${pair%%=*}=${value@Q}"
  done
}

# base_port NAME DEFAULT
# Prints the port in the variable NAME.
base_port() {
  local port=${!1:-$2}
  [[ $port =~ ^[1-9][0-9]*$ ]] || die "$1 must be a port number"
  echo "$port"
}

answers() { curl --silent --fail --output /dev/null --max-time 5 --noproxy '*' "$1"; }
