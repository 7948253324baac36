#!/usr/bin/env bash
# Usage: utils/sym2int.pl [-f <fields>] [--map-oov <symbol>] <symbol-table> [<input>]
# Replaces symbols by their ids.
. "$(dirname "$0")/../utils/path.sh"
exec bwe sym2int "$@"
