# shellcheck shell=bash disable=SC2154
# bash completion for TidyView. `make docs` fills in the tables.

# The columns of every file that this command names. bash does not show the earlier stages of a pipeline.
_tidyview_columns() {
    local word
    for word in "${COMP_WORDS[@]:1}"; do
        word=${word//[\'\"\\]/}
        word=${word/#\~\//$HOME/}
        [[ -f $word ]] && tv-read -q --rows 1 --to tsv -- "$word" 2> /dev/null < /dev/null | head -n 1
    done | tr '\t' '\n' | grep -v '[[:cntrl:]]'
}

# Names as they must be typed here. Within quotes, those that could end or expand in them are left out.
_tidyview_quoted() {
    local name
    if [[ ${COMP_WORDS[COMP_CWORD]} == *[\'\"]* ]]; then
        grep -v '[$`!\"'\'']'
    else
        while IFS= read -r name; do printf '%q\n' "$name"; done
    fi
}

# _tidyview_offer HEAD STEM: offers HEAD followed by each line of input that starts with STEM.
# Not compgen -W, which would expand a column's name as shell code.
_tidyview_offer() {
    local candidate
    while IFS= read -r candidate; do
        [[ $candidate == "$2"* ]] && COMPREPLY+=("$1$candidate")
    done
}

_tidyview() {
    local tool=${1##*/} word=$2 option=$3 kind stem
    # bash splits --by=region at the equals sign.
    [[ $option == = && $COMP_CWORD -ge 2 ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    kind=${_tidyview_kinds["$tool $option"]-}
    [[ -z $kind && $word == -* ]] && kind=options
    COMPREPLY=()
    case ${kind:-${_tidyview_kinds[$tool]}} in
    options)
        _tidyview_offer '' "$word" < <(printf '%s\n' "${!_tidyview_kinds[@]}" | sed -n "s/^$tool //p")
        ;;
    files)
        compopt -o default 2> /dev/null
        ;;
    columns)
        compopt -o nospace 2> /dev/null
        stem=${word##*[,=]}
        _tidyview_offer "${word%"$stem"}" "$stem" < <(_tidyview_columns | _tidyview_quoted)
        ;;
    expression)
        compopt -o nospace 2> /dev/null
        stem=${word##*[^[:alnum:]_.]}
        _tidyview_offer "${word%"$stem"}" "$stem" < <(
            _tidyview_columns | grep -x '[[:alnum:]_.]*'
            printf '%s(\n' "${_tidyview_functions[@]}"
        )
        ;;
    \(*)
        _tidyview_offer '' "$word" < <(tr -d '()' <<< "$kind" | tr ' ' '\n')
        ;;
    esac
    return 0
}

# @BASH@
