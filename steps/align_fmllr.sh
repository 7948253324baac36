#!/usr/bin/env bash
# Usage: steps/align_fmllr.sh [options] <data> <lang> <src-dir> <align-dir>
# Forced alignment with an fMLLR transform for each speaker.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe align-fmllr "$@"
