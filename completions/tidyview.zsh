#compdef -P tv-*
# zsh completion for TidyView. `make docs` fills in the tables.

# Sets `names` to the columns of every file that the whole command line names, earlier stages included.
_tidyview_columns() {
    local word
    for word in ${(Q)${(z)BUFFER}}; do
        word=${${word#--*=}/#\~\//$HOME/}
        [[ -f $word ]] || continue
        names+=(${(ps:\t:)"$(tv-read -q --rows 1 --to tsv -- $word 2> /dev/null < /dev/null | head -n 1)"})
    done
    names=(${names:#*[[:cntrl:]]*})
}

_tidyview_kind() {
    local -aU names
    case $1 in
    files) _files ;;
    columns)
        _tidyview_columns
        compset -P '*[,=]'
        compadd -q -S , -- $names
        ;;
    expression)
        _tidyview_columns
        compset -P '*[^[:alnum:]_.]'
        compadd -S '' -- ${names:#*[^[:alnum:]_.]*}
        compadd -S '' -- ${^function_names}'('
        ;;
    \(*) compadd -- ${=1[2,-2]} ;;
    esac
}

local -a specs=('*:file:_files')
# @ZSH@
_arguments -s -S : $specs
