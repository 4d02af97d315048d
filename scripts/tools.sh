# Sourced by the other scripts. Installs tools from conda-forge into the user's cache, without root.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${PASSFLOW_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/passflow}/tools

# conda_environment NAME PACKAGE...: makes $tools/NAME, unless a finished one is there.
conda_environment() {
    local prefix=$tools/$1 client
    shift
    [ -e "$prefix/.complete" ] && return
    if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "error: installing $* needs micromamba, mamba or conda, and none is on PATH" >&2
        exit 1
    fi
    echo "Installing $* in $prefix" >&2
    rm -rf "$prefix"
    "$client" create --yes --quiet --override-channels --channel conda-forge --prefix "$prefix" "$@" >&2
    touch "$prefix/.complete"
}

# python_environment NAME REQUIREMENTS: a Python in $tools/NAME/bin with those packages.
python_environment() {
    conda_environment "$1" python=3.12 pip
    "$tools/$1/bin/python" -m pip install --quiet --root-user-action=ignore --requirement "$2" >&2
}

# The bridgestan crate reads its C header with libclang. conda-forge's has no stddef.h, so that
# comes from the C compiler that Rust links with.
use_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] && return
    conda_environment libclang libclang
    export LIBCLANG_PATH=$tools/libclang/lib
    BINDGEN_EXTRA_CLANG_ARGS="-I'$(cc -print-file-name=include)' ${BINDGEN_EXTRA_CLANG_ARGS:-}"
    export BINDGEN_EXTRA_CLANG_ARGS
}

# passflow_with_stan ARGUMENT...: runs passflow with the bridgestan feature.
passflow_with_stan() {
    cargo run --manifest-path "$project/Cargo.toml" --features bridgestan -- "$@"
}

use_stan() {
    use_libclang
    passflow_with_stan setup --no-verify >&2
}

# One test opens a report in Chromium, which conda-forge does not have. As root, apt installs it.
use_browser() {
    [ -n "$(type -P chromium chromium-browser google-chrome)" ] && return
    if [ "$(id -u)" != 0 ] || ! type -P apt-get >/dev/null; then
        echo "error: the tests need Chromium or Chrome on PATH" >&2
        exit 1
    fi
    apt-get update --quiet >&2
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends chromium fonts-liberation >&2
}
