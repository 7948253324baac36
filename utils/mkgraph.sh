#!/usr/bin/env bash
# Usage: utils/mkgraph.sh [options] <lang> <model-dir> <graph-dir>
# The decoding graph.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe mkgraph "$@"
