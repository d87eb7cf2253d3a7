# shellcheck shell=bash
# shellcheck source=tests/helper.bash
source "$(dirname "${BASH_SOURCE[0]}")/../../helper.bash"
PATH=$PATH:/usr/sbin

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# eventually COMMAND...: tries for up to 30 s.
eventually() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    return 1
}

# daemon COMMAND...: starts it, to be ended by stop_daemons.
daemon() {
    "$@" >> "$BATS_FILE_TMPDIR/daemons.log" 2>&1 3>&- &
    echo $! >> "$BATS_FILE_TMPDIR/daemons"
}

has_ended() {
    [[ $(ps -o state= -p "$1") != [^Z]* ]]
}

stop_daemons() {
    local pid
    for pid in $(tac "$BATS_FILE_TMPDIR/daemons"); do
        kill "$pid"
        eventually has_ended "$pid"
    done
}

# A folder and files whose names a careless runner would expand.
awkward_names() {
    mkdir -- "a \$HOME {} %j 'dir'"
    cd -- "a \$HOME {} %j 'dir'" || return
    printf 'k,x\na,1\nb,2\na,3\n' > "it's \$(touch oops).csv"
    printf 'k,x\nb,0.5\n' > '"two" {1}.csv'
}

awkward_pipeline() {
    printf 'tv-read %q %q | ' "it's \$(touch oops).csv" '"two" {1}.csv'
    echo "tv-group --by k --across x '{col}=sum({col})' | tv-write"
}
