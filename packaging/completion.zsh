#compdef pyheapdump pyheapq
# zsh completion. Commands, options and their choices are read from --help.

local program=${~words[1]} previous=${words[CURRENT-1]} command line
local MATCH MBEGIN MEND
local -a help entries expl match mbegin mend

[[ $service == pyheapq ]] && command=${${words[2,CURRENT-1]}[(r)[a-z]*]}
help=(${(f)"$($program $command --help 2>/dev/null)"})
if compset -P '(#b)(--[a-z-]##)='; then
    previous=$match[1]
fi

if [[ $previous == (-p|--pid) ]]; then
    for line in ${(f)"$($program --list 2>/dev/null)"}; do
        [[ $line =~ '^ *([0-9]+) +[0-9]+ +(.*)' ]] && entries+=("$match[1]:$match[2]")
    done
    _describe -t processes 'Python process' entries
elif [[ $PREFIX == -* ]]; then
    for line in $help; do
        [[ $line =~ '^(  -[a-z], |      )(--[a-z-]+)[^ ]*( [A-Z]+)? +(.*)' ]] &&
            entries+=("$match[2]:$match[4]")
    done
    _describe -t options option entries
elif [[ $previous == --[a-z-]## && $help =~ "$previous ([a-z]+([|][a-z]+)+)" ]]; then
    _wanted values expl choice compadd -- ${(s:|:)match[1]}
elif [[ $service == pyheapq && -z $command ]]; then
    for line in $help; do
        [[ $line =~ '^  ([a-z][a-z-]+)  +(.*)' ]] && entries+=("$match[1]:$match[2]")
    done
    _describe -t commands command entries
else
    _files
fi
