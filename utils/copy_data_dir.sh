#!/usr/bin/env bash
# Usage: utils/copy_data_dir.sh [options] <src> <dest>
# Copies a data directory's tables, perhaps under new ids.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe copy-data-dir "$@"
