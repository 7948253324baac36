#!/usr/bin/env bash
# Usage: utils/subset_data_dir.sh [options] <src> <num-utt> <dest>
#    or: utils/subset_data_dir.sh (--spk-list | --utt-list) <file> <src> <dest>
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe subset-data-dir "$@"
