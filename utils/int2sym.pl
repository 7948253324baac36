#!/usr/bin/env bash
# Usage: utils/int2sym.pl [-f <fields>] <symbol-table> [<input>]
# Replaces ids by their symbols.
. "$(dirname "$0")/../utils/path.sh"
exec bwe int2sym "$@"
