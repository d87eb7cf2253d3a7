#!/usr/bin/env bats
# A writer learns who reads its pipe, whenever that reader comes. leaks.bats has what each kind may get.

load ../helper

# people N: every third person is SECRET, and is not to be kept.
people() {
    awk -v n="$1" 'BEGIN { print "name,keep"; for (i = 1; i <= n; i++) print (i % 3 ? "p" i ",1" : "SECRET" i ",0") }'
}

keep() {
    tv-filter 'keep == 1' -i t.csv
}

# keep_then COMMAND...: the command starts only when the writer has exited.
keep_then() {
    rm -f exited
    { keep; touch exited; } | { until [[ -e exited ]]; do sleep 0.01; done; "$@"; }
}

@test "a reader that starts after the writer has exited gets its own version" {
    people 6 > t.csv
    keep_then tv-audit rows --dropped --to csv | gives source,row t.csv,3 t.csv,6
    keep_then cat > copy
    lacks SECRET copy
    tv-select name -i copy --to csv | gives name p1 p2 p4 p5
}

@test "so does a late reader of more than the pipes hold, with a factor too" {
    people 300000 > t.csv
    keep | { sleep 0.3; tv-audit rows --dropped; } | tv-group --to csv | gives n 100000
    keep | { sleep 0.3; cat; } > copy
    lacks SECRET copy
    tv-write -i copy | cmp - <(grep -v SECRET t.csv)
    tv-mutate 'name=factor(name)' -i t.csv | tv-filter 'keep == 1' | { sleep 0.5; tee copy; } | tv-write |
        cmp - <(grep -v SECRET t.csv)
    lacks SECRET copy
}

@test "a late reader gets the rows so far without waiting for the writer's next" {
    mkfifo seen
    { people 5; read -r < seen; } | TV_BATCH_ROWS=1 tv-read --infer 1 | { sleep 0.2; tv-head -n 1 --to csv; echo > seen; } |
        gives name,keep p1,1
}

@test "a failure reaches a late reader" {
    printf 's\n1\nx\n' > t.csv
    fails 2 'row 2' "tv-mutate 'n=int(s)' -i t.csv | { sleep 0.2; tv-sort n -o out.csv; }"
}

@test "the relay ends with a reader that never reads, and holds no other pipe open" {
    people 6 > t.csv
    python3 - << 'END'
import os, select, subprocess as s, time
side, other = os.pipe()
writer = s.Popen(["tv-read", "t.csv"], stdout=s.PIPE, stderr=s.PIPE, pass_fds=[other])
os.close(other)
assert writer.wait(20) == 0
for fd in side, writer.stderr.fileno():
    assert select.select([fd], [], [], 20)[0] and os.read(fd, 1) == b""

def holders(pipe):
    found = s.run(["find", *(f"/proc/{p}/fd/1" for p in os.listdir("/proc") if p.isdigit()), "-lname", pipe], capture_output=True)
    return found.stdout.split()

pipe = "pipe:?%d?" % os.fstat(writer.stdout.fileno()).st_ino
assert len(holders(pipe)) == 1
writer.stdout.close()
assert any(not holders(pipe) or time.sleep(0.05) for _ in range(200))
END
}

@test "a program that shares the pipe with a tool gets no hidden row" {
    people 200000 > t.csv
    for delay in 0 0 0 0 0.1; do
        keep | { sleep $delay; tv-head -n 1 --to csv > first; cat; } > rest
        gives name,keep p1,1 < first
        [[ ! -s rest ]]
        keep | { sleep $delay; head -c 64 > /dev/null; tv-write 2> /dev/null || cat; } > rest
        [[ -s rest ]]
        lacks SECRET rest
    done
}

@test "a tool behind another program gets no hidden row, and one on a FIFO does" {
    people 6 > t.csv
    keep | cat | tv-audit rows --dropped -q --to csv | gives source,row
    mkfifo rows
    keep > rows 3>&- &
    tv-audit rows --dropped -i rows --to csv | gives source,row t.csv,3 t.csv,6
}

@test "between tools a factor keeps the levels of dropped rows, as it does under tv-plan" {
    people 4 > t.csv
    for form in '' '--to tv'; do
        tv-mutate 'f=factor(name)' -i t.csv | eval "tv-filter 'keep == 1' $form" | tv-mutate 'i=int(f)' |
            tv-select i --to csv | gives i 1 2 4
    done
}

@test "where no relay can start, the writer waits for its reader" {
    people 3 > t.csv
    loader=$(ldd "$TV_BUILD/bin/tv-filter" | grep -o '/[^ ]*/ld-[^ ]*' | head -n 1)
    "$loader" "$TV_BUILD/bin/tv-filter" 'keep == 1' -i t.csv | { sleep 0.3; tv-audit rows --dropped --to csv; } |
        gives source,row t.csv,3
}
