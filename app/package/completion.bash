# Completion for shapescope. Flags and codes are asked of the program itself.
_shapescope() {
    local word=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)); then
        choices="$("$program" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p') --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        choices= # These words are the script's own.
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
    elif [[ $command == explain ]]; then
        choices=$("$program" explain | cut -d ' ' -f 1)
    elif [[ $command == download ]]; then
        choices="cifar-10 cifar-100 mnist fashion-mnist"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _shapescope shapescope
