# shellcheck shell=bash
# The program answers from its own tables: first the text that an item replaces, then the items.
_gantry() {
    local line=${COMP_LINE:0:COMP_POINT} answer item
    mapfile -t answer < <("$1" complete -- "gantry ${line#* }" 2>/dev/null)
    COMPREPLY=()
    for item in "${answer[@]:1}"; do
        item=${line%"${answer[0]}"}$item
        COMPREPLY+=("${item:${#line}-${#2}}")
    done
    compopt -o filenames
    if [[ ${COMPREPLY[0]} == *[=:./] ]]; then
        compopt +o filenames -o nospace
    fi
}
complete -F _gantry gantry
