#!/usr/bin/env bash
# Usage: steps/align_si.sh [options] <data> <lang> <src-dir> <align-dir>
# Forced alignment, with optional silence and pronunciation variants.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe align-si "$@"
