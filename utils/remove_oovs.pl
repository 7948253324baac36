#!/usr/bin/env bash
# Usage: utils/remove_oovs.pl <word-list> [<text-fst>]
# Removes the arcs that have a listed word.
. "$(dirname "$0")/../utils/path.sh"
exec bwe remove-oovs "$@"
