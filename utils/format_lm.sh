#!/usr/bin/env bash
# Usage: utils/format_lm.sh <lang> <arpa> <lexicon> <out-lang>
# A copy of a lang directory with an ARPA model, plain or gzipped, as its grammar.
. "$(dirname "$0")/../utils/path.sh"
exec bwe format-lm "$@"
