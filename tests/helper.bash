# shellcheck shell=bash
# Loaded by every test file: puts the built tools on PATH and starts each test in a scratch folder.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT DATA=$ROOT/tests/data TV_BUILD=${TV_BUILD:-$ROOT/build}
PATH=$TV_BUILD/bin:$PATH

setup() {
    set -o pipefail
    unset TV_THREADS TV_MEMORY TV_BATCH_ROWS TV_SIMD TV_RECEIPTS TV_DEMAND
    cd "$BATS_TEST_TMPDIR" || return
}

# gives LINE...: standard input is exactly these lines.
gives() {
    diff -u <(printf '%s\n' "$@") -
}

# fails STATUS PATTERN COMMAND: bash runs COMMAND, which exits with STATUS, prints nothing on standard
# output, and prints one message that matches the extended regular expression PATTERN.
fails() {
    local status=0
    bash -c "$3" > fails.out 2> fails.err || status=$?
    cat fails.err
    [[ $status -eq $1 && ! -s fails.out && $(< fails.err) =~ $2 ]] || return
    [[ $(grep -c '^tv-.*\[[a-z-]*\]$' fails.err) -eq 1 ]]
}

# lacks TEXT FILE...: the files exist, and none of them holds this text.
lacks() {
    local status=0
    grep -alF -- "$@" || status=$?
    ((status == 1))
}
