# shellcheck shell=bash
# bash completion for pyheapdump and pyheapq. Commands, options and their choices are read from
# --help. Where there is nothing else to offer, bash offers files.

# Prints the words that can follow $3, for the program $1 and pyheapq's command $2, if it has one.
_pyheap_words() {
    local program=$1 command=$2 previous=$3 current=$4 help
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)
    if [[ $previous == -p || $previous == --pid ]]; then
        "$program" --list 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { print $1 }'
    elif [[ $current == -* ]]; then
        sed -nE 's/^(  -[a-z], |      )(--[a-z-]+).*/\2/p' <<<"$help"
    elif [[ $previous == --* && $help =~ $previous\ ([a-z]+(\|[a-z]+)+) ]]; then
        echo "${BASH_REMATCH[1]//|/ }"
    elif [[ -z $command ]]; then
        sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p' <<<"$help"
    fi
}

_pyheap() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command="" word
    # bash makes three words of --sort=size.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $program == *pyheapq ]]; then
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            [[ -z $command && $word == [a-z]* ]] && command=$word
        done
    fi
    mapfile -t COMPREPLY < <(
        compgen -W "$(_pyheap_words "$program" "$command" "$previous" "$current")" -- "$current"
    )
}

complete -o default -F _pyheap pyheapdump pyheapq
