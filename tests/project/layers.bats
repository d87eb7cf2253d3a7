#!/usr/bin/env bats
# The shape of the source tree.

load ../helper

# upward_includes FOLDER: each include under FOLDER/lib that names a layer which is not below its own.
upward_includes() {
    (cd "$1/lib" && grep -rHo '^#include "[a-z]*/' .) | awk -F '[/"]' '
        BEGIN {
            lower = "base value column keys format render dataset expr exec"
            n = split(lower " plan optimize sql cli verbs shell audit,cluster api", levels, " ")
            for (i = 1; i <= n; i++)
                for (j = split(levels[i], names, ","); j > 0; j--) level[names[j]] = i
        }
        { own = $2; used = $(NF - 1) }
        !(own in level) || !(used in level) || (used != own && level[used] >= level[own])'
}

@test "each layer includes only those below it" {
    upward_includes "$ROOT" | diff /dev/null -
    mkdir -p lib/keys
    printf '#include "%s/x.h"\n' base keys exec > lib/keys/x.c
    upward_includes . | gives './keys/x.c:#include "exec/'
}

@test "the top level holds only the agreed entries" {
    find "$ROOT" -mindepth 1 -maxdepth 1 ! -name '.*' ! -name build -printf '%f\n' | LC_ALL=C sort |
        gives Makefile README.md bench completions include lib man tests tools
}

@test "only the base layer takes heap memory or starts threads" {
    nm -A --undefined-only "$TV_BUILD/libtidyview.a" |
        awk -F '[: ]+' '$NF ~ /^(malloc|calloc|realloc|strdup|strndup|v?asprintf|pthread_create)$/ { print $2 }' |
        sort -u | gives memory.c.o parallel.c.o
}

@test "only the memory manager divides the memory limit" {
    cd "$ROOT/lib"
    grep -rl --exclude-dir=cluster memory_limit_bytes . | sort |
        gives ./base/context.c ./base/context.h ./base/memory_manager.c
}

@test "nodes are asked for their traits, and seldom for their class" {
    cd "$ROOT"
    local n_tests
    n_tests=$(grep -rE --exclude-dir=nodes 'class [!=]= &tv_\w+_node' lib tools | wc -l)
    ((n_tests > 0 && n_tests < 30))
}
