#!/bin/sh
# Prints each command's --help as a subsection of a man page.
#
# usage: man/commands.sh ZIPTAIL
set -eu

overview=$("$1" --help)
printf '%s\n' "$overview" | sed -n 's/^  \([a-z]\)/\1/p' | while read -r name summary; do
    printf '.SS %s\n%s\n.PP\n.EX\n' "$name" "$summary"
    "$1" "$name" --help |
        sed 's/\\/\\e/g; s/-/\\-/g; s/`/\\(ga/g'"; s/'/\\\\(aq/g; s/^\./\\\\\&./"
    printf '.EE\n'
done
