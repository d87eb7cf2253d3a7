# fish completion for TidyView. `make docs` fills in the tables.

# Every tool's completion file is a link to this one.
functions -q __tidyview_kind; and exit

# The columns of every file that the whole pipeline names.
function __tidyview_columns
    for word in (commandline --current-job --tokenize | string replace -r '^--[^=]*=' '' | string replace -r '^~/' $HOME/)
        test -f "$word"; and tv-read -q --rows 1 --to tsv -- $word 2>/dev/null </dev/null | head -n 1
    end | string split \t | string match -rv '[[:cntrl:]]'
end

function __tidyview_kind -a kind
    set -l word (commandline --current-token --cut-at-cursor | string replace -r '^--[^=]*=' '' | string replace -r '^[\'"]' '')
    switch $kind
        case files
            __fish_complete_path "$word"
        case columns
            set -l head (string replace -r '[^,=]*$' '' -- "$word")
            printf '%s\n' "$head"(__tidyview_columns)
        case expression
            set -l head (string replace -r '[\w.]*$' '' -- "$word")
            printf '%s\n' "$head"(__tidyview_columns | string match -r '^[\w.]+$') "$head"$__tidyview_functions'('
        case '(*'
            string trim -c '()' -- $kind | string split ' '
    end
end

# @FISH@
