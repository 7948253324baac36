#!/usr/bin/env bash
# Usage: utils/prepare_lang.sh [options] <dict-dir> <oov-word> <tmp-dir> <lang>
# A lang directory, in bwe's own format, from a Kaldi dict directory.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe prepare-lang "$@"
