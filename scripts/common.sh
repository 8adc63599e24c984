# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Sourcing this file moves to the
# top of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pyheapdump
jobs=$(nproc)

say() {
    printf '==> %s\n' "$*" >&2
}

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "there is no sudo here. Run this as root, then try again: $*"
    fi
}

# install_packages PURPOSE...: those of scripts/debian-packages.txt that are missing.
install_packages() {
    local purpose packages package wanted=() missing=()
    while read -r purpose packages; do
        if [[ -n $purpose && " $* " == *" $purpose "* ]]; then
            read -ra packages <<<"$packages"
            wanted+=("${packages[@]}")
        fi
    done <scripts/debian-packages.txt

    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian, so nothing is installed. Needed, by Debian's names: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} > 0)); then
        say "Installing Debian packages: ${missing[*]}"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
    fi
}

# create_environment NAME PACKAGE...
create_environment() {
    local prefix=$cache/$1
    say "Fetching ${*:2} from conda-forge into $prefix"
    # An environment can't be moved into place, so a marker tells one that was interrupted.
    rm -rf "$prefix"
    mkdir -p "$(dirname "$prefix")"
    touch "$prefix.unfinished"
    if micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
        --override-channels "${@:2}" </dev/null >&2; then
        rm "$prefix.unfinished"
    else
        rm -rf "$prefix"
        return 1
    fi
}

# install_environments GROUP...: those of scripts/environments.txt that are missing. Names the ones
# that can't be had, and then fails.
install_environments() {
    local row lacking=()
    while read -ra row; do
        if [[ ${row[0]:-#} == "#"* || " $* " != *" ${row[1]} "* ]]; then
            continue
        elif [[ -x $cache/${row[0]}/bin/python && ! -e $cache/${row[0]}.unfinished ]]; then
            continue
        elif ! command -v micromamba >/dev/null || ! create_environment "${row[0]}" "${row[@]:2}"; then
            lacking+=("${row[0]#pythons/}")
        fi
    done <scripts/environments.txt

    if ((${#lacking[@]} > 0)); then
        say "These environments are lacking: ${lacking[*]}"
        command -v micromamba >/dev/null || say "With micromamba on PATH, they would be fetched."
        return 1
    fi
}

# The reader that checks exported .heapsnapshot files. Its install scripts would fetch a browser.
install_memlab() {
    local version=2.0.7
    local prefix=$cache/memlab-$version
    if ! command -v npm >/dev/null; then
        install_packages node
    fi
    if [[ ! -d $prefix ]]; then
        say "Fetching @memlab/heap-analysis $version with npm into $prefix"
        npm install --prefix "$prefix.unfinished" --ignore-scripts --no-audit --no-fund \
            --loglevel=error "@memlab/heap-analysis@$version" >&2 && mv "$prefix.unfinished" "$prefix"
    fi
}

# build DIRECTORY [CMAKE OPTION...]
build() {
    say "Building in $1/"
    cmake -S . -B "$1" --log-level=WARNING "${@:2}" >/dev/null
    cmake --build "$1" --parallel "$jobs" >/dev/null
}
