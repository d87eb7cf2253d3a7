#!/usr/bin/env bats
# make install and make uninstall.

load ../helper

make_in_stage() {
    MAKEFLAGS='' make -s -C "$ROOT" -o all -o docs BUILD="$TV_BUILD" DESTDIR="$PWD/a stage" PREFIX=/opt/tv "$1"
}

@test "an installed tree works by itself, and uninstall leaves no file" {
    make_in_stage install
    prefix="$PWD/a stage/opt/tv"
    printf 'x\n2\n1\n' | PATH=$prefix/bin tv-sort x --to csv | gives x 1 2
    PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --variable prefix tidyview | gives /opt/tv
    grep -q '^.SH OPTIONS' "$prefix/share/man/man1/tv-sort.1"
    grep -q tv-sort "$prefix/share/bash-completion/completions/tv-sort"
    [[ -f $prefix/include/tidyview.h && -f $prefix/lib/libtidyview.a ]]
    make_in_stage uninstall
    find 'a stage' ! -type d | diff /dev/null -
}
