#!/usr/bin/env bats
# Scripts and Makefiles do under tv-plan what they do under bash.
# shellcheck disable=SC2016

load ../helper

# outcome NAME COMMAND...: runs it in a fresh folder, and keeps its output, status and files in NAME.
outcome() {
    rm -rf "$1" && mkdir "$1"
    printf 'k,x\na,1\nb,5\na,3\n' | tee "$1/t.csv" > "$1/it's \$x.csv"
    (cd "$1" && { "${@:2}" > stdout 2> "../$1.err" < t.csv || echo "status $?" >> stdout; })
}

# like_bash [FLAG...] TEXT
like_bash() {
    outcome bash bash "${@:1:$#-1}" -c "${*: -1}" name 'an arg' -x
    outcome plan tv-plan "${@:1:$#-1}" -c "${*: -1}" name 'an arg' -x
    diff -r bash plan
    [[ -s bash/stdout ]]
}

# fused TEXT: the same, and it needs none of the verbs' programs.
fused() {
    like_bash "$1"
    outcome plan env PATH="${PATH#*:}" "$TV_BUILD/bin/tv-plan" -c "$1" name 'an arg' -x
    diff -r bash plan
}

@test "the shell expands variables, globs and substitutions before stages are fused" {
    fused 'for f in *.csv; do tv-read "$f" | tv-filter --arg m=$((1 + 1)) "x > @m" | tv-write; done'
    fused 'keys=(k x:desc); tv-read ./t*.csv | tv-sort "${keys[@]}" | tv-mutate --arg v="$1$2" "v=@v" | tv-write'
    fused 'n=$(tv-read t.csv | tv-group | tv-write --no-header); echo "$0: $n rows | tv-head"'
    fused 'i=0; tv-read t.csv | tv-head -n $((++i)) | tv-write; echo $i'
    fused 'f=t.csv; tv-read $f | tv-join --semi --by k <(tv-read $f | tv-head -n 1) | tv-write'
    fused 'tv-read t.csv | tv-join --by k <(printf "k,w\na,7\n") | tv-write'
}

@test "runs are found in compound commands, and lines keep their numbers" {
    fused 'f() { tv-sort "$1" | tv-write; }; if ! f x < t.csv > o; then echo no; fi; cat o'
    fused 'case a in a | b) tv-read t.csv | tv-write ;; *) echo no ;; esac'
    fused $'tv-read t.csv | # a comment | tv-head\n  tv-sort \\\n x |\n\n tv-write >> log; echo $LINENO'
    fused '(tv-read t.csv | tv-write) | { head -n 2 | tv-sort k | tv-write; } & wait'
    fused 'tv-sort x:desc | tv-head -n 1 | tv-write'
}

@test "what is not understood runs as typed" {
    like_bash $'cat <<E\ntv-read t.csv | tv-write\nE\ntv-sort x <<E | tv-write\nx\n2\n1\nE'
    like_bash 'tv-head() { echo mine; }; tv-read t.csv | tv-head'
    like_bash $'shopt -s expand_aliases\nalias tv-head="tv-tail -n 1"\ntv-read t.csv | tv-head | tv-write'
    like_bash 'tv-read t.csv 2> err | tv-sort x > mid.tv | tv-write; tv-write < mid.tv'
    like_bash 'tv-read t.csv | tv-sort y | tv-write; echo "${PIPESTATUS[1]}"'
    like_bash $'echo first\necho "never closed'
    like_bash 'TV_THREADS=1 tv-read t.csv | command tv-sort x | tv-write'
    like_bash 'tv-read t.csv | tv-sort x | tv-filter "x > 1" | tv-audit --to csv'
    like_bash 'tv-sort --version | tv-read --no-header --sep tab | tv-write'
}

@test "exit statuses and signals are bash's" {
    like_bash 'tv-read missing.csv | tv-sort x | tv-write'
    like_bash 'tv-read t.csv | tv-assert "x > 1" | tv-write || echo "said $?"; exit 7'
    like_bash -e 'tv-read t.csv | tv-sort y | tv-write; echo never'
    like_bash -eu -o pipefail 'false | tv-read t.csv | tv-write; echo never'
    like_bash -u 'tv-read $unset | tv-write || echo failed'
    like_bash 'tv-read t.csv | tv-sort x > out.csv'
    like_bash -o pipefail 'yes | head -n 1'
    local change='tv-head -n 1 -i t.csv -o h.csv; tv-diff --by x t.csv h.csv'
    like_bash "$change | tv-write"
    like_bash "set -o pipefail; $change | tv-write"
    like_bash "set -o pipefail; $change --to csv | tv-sort x | tv-write"
}

@test "-f runs a script with its arguments, and prints one that changes only in its pipelines" {
    cat > 'a script' <<'END'
#!/bin/bash
set -eu  # tv-sort x | tv-head
tv-read t.csv | tv-sort x:desc |
    tv-head -n 1 | tv-write
tv-read t.csv | tv-sort "$1" | tv-write;   echo "${0##*/}"
END
    outcome bash bash '../a script' x
    outcome plan tv-plan --run -f '../a script' x
    diff -r bash plan
    (cd plan && tv-plan -f '../a script') > printed
    gives "$(head -n 2 'a script')" 'tv-read t.csv | tv-sort x:desc --top 1 | tv-write' "$(tail -n 1 'a script')" \
        < printed
    echo 'tv-read t.csv | tv-write; echo "${BASH_SOURCE[0]}"' > asks
    outcome plan tv-plan --run -f ../asks
    tail -n 1 plan/stdout | gives ../asks
}

@test "a pipeline later in a script is not planned on files that may yet change" {
    printf 'a,b\n1,2\n' > t.csv
    echo "{ echo b,a; echo 1,2; } > t.csv; tv-read t.csv | tv-select a,b | tv-write" > script
    bash -c "$(tv-plan -f script)" | gives a,b 2,1
}

# make_alike MAKEFILE [ARG...]
make_alike() {
    printf '%s\n' "$1" > Makefile
    outcome bash make -s -f ../Makefile SHELL=bash "${@:2}"
    outcome plan make -s -f ../Makefile SHELL=tv-plan "${@:2}"
    diff -r bash plan
}

@test "Makefiles: quoting, \$(shell), flags and make -j" {
    make_alike 'N := $(shell tv-read t.csv | tv-group | tv-write --no-header)
all: 1.csv 2.csv 3.csv 4.csv
	@echo $(N) rows; cat $^
	-tv-read t.csv | tv-sort y | tv-write
%.csv:
	tv-read "it'\''s \$$x.csv" | \
	    tv-filter '\''x > $* && \
	        k != "$$"'\'' | tv-write > $@' -j 4
    head -n 1 plan/stdout | gives '3 rows'
    make_alike '.SHELLFLAGS := -eu -o pipefail -c
all:
	false | tv-read t.csv | tv-write; echo never'
    tail -n 1 plan/stdout | gives 'status 2'
}

@test "Makefiles: .ONESHELL, with prefixes on inner lines" {
    make_alike '.ONESHELL:
.SHELLFLAGS := -ec
all:
	@key=x
	@tv-read t.csv |
	    tv-sort $$key:desc | tv-write
	-echo "one
	  two"'
    gives k,x b,5 a,3 a,1 one two < plan/stdout
}

@test "Makefiles: any options of bash, which bear on fused stages too" {
    for flags in '-O globstar -O nullglob -c' '--noprofile --norc -euo pipefail -c' '-fec' '-c +e -e -O extglob --' \
        '--posix +B -O nullglob -ac' '-rc'; do
        make_alike ".SHELLFLAGS := $flags
all:
	mkdir -p a/b; cp t.csv a/b
	echo \$\$- \$\$SHELLOPTS \$\$BASHOPTS {1,2}
	tv-read t.csv **/t.csv none*.csv | tv-group | tv-write"
    done
    like_bash -O globstar -O nullglob 'mkdir -p a/b; cp t.csv a/b; tv-read **/t.csv none* | tv-group | tv-write'
    gives n 6 < plan/stdout
}

@test "Makefiles: only a recipe under .ONESHELL loses its prefixes, and not a script that make runs" {
    printf '%s\n' 'case -h in' '  -h) cat <<END' -5 ' @home' END 'esac' > script
    printf '%s\n' '#!/bin/sh' 'exec tv-plan -c "$(cat ../script)"' > job
    chmod +x job
    echo .ONESHELL: > common.mk
    for head in '' 'include ../common.mk'; do
        make_alike "$head
all:
	../job"
        gives -5 ' @home' < plan/stdout
    done
    make_alike 'include ../common.mk
all:
	cat <<END
	  -5
	END'
    gives 5 < plan/stdout
    make_alike 'UP := ..
include $(UP)/common.mk
all:
	echo one
	@echo two'
    gives one two < plan/stdout
}
