#!/usr/bin/env bats
# The manual, as `make docs` fills it in.

load ../helper

@test "every example in the manual gives the output that it shows" {
    unset MAKEFLAGS MAKELEVEL MFLAGS
    # tidyview(3) compiles a program against the installed library.
    make -s -C "$ROOT" -o all -o docs BUILD="$TV_BUILD" PREFIX="$PWD/installed" install
    export PKG_CONFIG_PATH=$PWD/installed/lib/pkgconfig
    if grep -q __asan_init "$TV_BUILD/libtidyview.a"; then
        sed -i 's/^Libs:.*/& -fsanitize=address,undefined/' "$PKG_CONFIG_PATH/tidyview.pc"
    fi
    LC_ALL=C.UTF-8 python3 "$ROOT/tests/project/manual.py" "$DATA/examples" "$TV_BUILD"/man/*
}

@test "an example with the wrong output is caught" {
    printf '%s\n' .EX '$ echo a |' 'tr a b' a .EE > page.1
    mkdir work && cd work
    run python3 "$ROOT/tests/project/manual.py" "$DATA/examples" ../page.1
    [[ $status -eq 1 && $output == *'+b'*'1 examples, 1 wrong' ]]
}

@test "every tool has a page with an example and with each option of its --help" {
    for source in "$ROOT"/tools/tv-*.c; do
        tool=$(basename "$source" .c)
        echo "$tool"
        sed 's/\\-/-/g' "$TV_BUILD/man/$tool.1" > page
        grep -q '^\$ ' page
        "$tool" --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*' > options
        while read -r option; do grep -qF -- "\\fB$option\\fR" page; done < options
    done
}

@test "tv-expr(7) lists the functions, in the source too (make update-functions)" {
    diff -u "$ROOT/man/tv-expr.7" "$TV_BUILD/man/tv-expr.7"
    grep -qF '\fBstr_detect\fR' "$TV_BUILD/man/tv-expr.7"
    grep -qF '\fBroll_mean\fR' "$TV_BUILD/man/tv-expr.7"
}
