# Bash completion for weft. Options and passes come from the command itself.

_weft() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices
    # Bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $option in
    --target) choices='riscv64 x86_64' ;;
    -march) choices='rv64gc rv64gc_zba_zbb x86-64-v3' ;;
    -mtune) choices='boom sifive-u74 generic skylake znver3' ;;
    --emit) choices='tokens ast ir ir-binary mir cfg domtree html' ;;
    --passes | --disable-pass | --print-after)
        choices=$("$1" --list-passes | awk '/^[a-z]/ { print $1 }')
        ;;
    *)
        [[ $word == -* ]] || return 0 # Bash then completes file names
        choices=$("$1" --help | grep -oE '(^  |, )--?[A-Za-z][A-Za-z0-9-]*=?' | tr -d ' ,')
        ;;
    esac

    # Only the last item of a list is being completed.
    local last=${word##*,}
    mapfile -t COMPREPLY < <(compgen -P "${word%"$last"}" -W "$choices" -- "$last")
    [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _weft weft
