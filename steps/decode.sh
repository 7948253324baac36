#!/usr/bin/env bash
# Usage: steps/decode.sh [options] <graph-dir> <data> <decode-dir>
# One-best decoding with the model in the parent of <decode-dir>; writes hyp.txt and wer_*, and no lattices.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe decode "$@"
