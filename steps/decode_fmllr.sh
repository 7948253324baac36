#!/usr/bin/env bash
# Usage: steps/decode_fmllr.sh [options] <graph-dir> <data> <decode-dir>
# As decode.sh, after adapting to each speaker.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe decode-fmllr "$@"
