# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Sourcing this file changes to
# the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

cache=${ZIPTAIL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ziptail}
jobs=$(nproc)
# Tests often wait, so one more than the cores. Each runs servers of its own, so never many.
# shellcheck disable=SC2034
workers=$((jobs < 4 ? jobs + 1 : 4))

# Debian has no MySQL. Without a way to conda-forge, its MariaDB stands in: library and server.
conda_tool=$(type -P micromamba || type -P mamba || type -P conda || true)
unset ZIPTAIL_WITHOUT_MYSQL
[[ -n $conda_tool ]] || export ZIPTAIL_WITHOUT_MYSQL=1

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Debian's Python modules are invisible to any other python3 on PATH.
debian_python() {
    /usr/bin/python3 "$@"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "ask root to run: $*"
        sudo "$@"
    fi
}

# need_packages PACKAGE...: installs those of Debian's packages that are missing.
need_packages() {
    local package missing=()
    command -v dpkg-query >/dev/null ||
        die "these scripts need Debian. Elsewhere, install the likes of: $*;" \
            "then run autoreconf -i && ./configure && make"
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || command -v sudo >/dev/null ||
        die "ask root to run: apt-get install ${missing[*]}"
    say "installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_unpacked PACKAGE: unpacks one of Debian's packages into the cache. For one whose installation
# would start a service.
need_unpacked() {
    local work=$cache/$1.unfinished
    [[ -d $cache/$1 ]] && return
    say "fetching $1 into $cache/$1"
    rm -rf "$work"
    mkdir -p "$work"
    (cd "$work" && { apt-get download -qq "$1" 2>/dev/null ||
        { as_root apt-get update -qq && apt-get download -qq "$1"; }; })
    dpkg-deb --extract "$work"/*.deb "$work/files"
    mv "$work/files" "$cache/$1"
    rm -r "$work"
}

# need_conda FOLDER PROGRAM PACKAGE...: fetches the packages from conda-forge into that folder of
# the cache, unless it has that program or library.
need_conda() {
    local name=$1 prefix=$cache/$1
    [[ -x $prefix/bin/$2 || -e $prefix/lib/$2 ]] && return
    [[ -n $conda_tool ]] ||
        die "$name comes from conda-forge: put micromamba, mamba or conda on PATH"
    say "fetching $name into $prefix"
    rm -rf "$prefix"
    mkdir -p "$cache"
    "$conda_tool" create -q -y -p "$prefix" -c conda-forge --override-channels "${@:3}" >&2 || {
        rm -rf "$prefix"
        die "cannot fetch $name from conda-forge"
    }
}

# need_mysql VERSION...
need_mysql() {
    local version packages
    for version; do
        case $version in
            5.7) packages=(mysql=5.7.20) ;;
            8.0) packages=(mysql-{server,client}"=8.0.33") ;;
            8.4) packages=(mysql-{server,client,devel}"=8.4") ;;
            *) packages=(mysql-{server,client}"=$version") ;;
        esac
        need_conda "mysql-$version" mysqld "${packages[@]}"
    done
}

need_build_tools() {
    need_packages ca-certificates gcc libc6-dev make autoconf automake pkg-config tzdata \
        librocksdb-dev libyaml-dev libjansson-dev libunistring-dev libzstd-dev zlib1g-dev \
        libdeflate-dev libssl-dev libsystemd-dev libmicrohttpd-dev libcmocka-dev
    if [[ -n $conda_tool ]]; then
        need_mysql 8.4
    else
        need_packages default-libmysqlclient-dev
    fi
}

# What tests/harness needs to start a server and drive ziptail.
need_harness() {
    need_packages python3 python3-pymysql python3-yaml
    [[ -n $conda_tool ]] || need_packages mariadb-server-core mariadb-client-core
}

# configure_in FOLDER [OPTION...]: configures, unless the folder has these options already.
# ZIPTAIL_WERROR=1 makes warnings errors.
configure_in() {
    local folder=$1 wanted
    shift
    if [[ ${ZIPTAIL_WERROR:-} == 1 ]]; then
        set -- "$@" --enable-werror
    fi
    [[ -n $conda_tool ]] || set -- --with-mysql=system "$@"
    need_build_tools
    # The tests install Connector/C, perhaps after the first build.
    wanted="$* CC=${CC:-} CFLAGS=${CFLAGS:-} $cache"
    wanted+=$(pkg-config --silence-errors --libs libmariadb || :)
    [[ configure -nt configure.ac && -f Makefile.in ]] || autoreconf --install --force
    if [[ -f $folder/Makefile && $(cat "$folder/options" 2>/dev/null) == "$wanted" ]]; then
        return
    fi
    say "configuring $folder"
    mkdir -p "$folder"
    (cd "$folder" && ../configure --quiet "$@")
    # make does not notice that the flags have changed.
    make_in "$folder" clean >/dev/null
    printf '%s\n' "$wanted" >"$folder/options"
}

# relink FOLDER HEADER OPTION...: builds FOLDER/ziptail with another release of the library that has
# that header. The objects that do not include it come from build/, which must be up to date.
relink() {
    local folder=$1 header=$2
    configure_in "$folder" "${@:3}"
    rm -rf "$folder/src"
    cp -a build/src "$folder"
    find "$folder/src" -name '*.o' -exec touch {} +
    grep -rlF --include='*.Po' "/$header" "$folder/src" | sed 's|\.deps/||; s/Po$/o/' | xargs rm -f
    make_in "$folder" ziptail
}

# make_in FOLDER [ARGUMENT...]
make_in() {
    make --silent --no-print-directory -j"$jobs" -C "$@"
}
