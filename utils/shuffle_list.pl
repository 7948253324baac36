#!/usr/bin/env bash
# Usage: utils/shuffle_list.pl [--srand <seed>] [<file>]
# Prints the lines in a repeatable random order.
. "$(dirname "$0")/../utils/path.sh"
exec bwe shuffle-list "$@"
