#!/usr/bin/env bash
# Usage: utils/combine_data.sh <dest> <src1> [<src2> ...]
# Joins data directories.
. "$(dirname "$0")/../utils/path.sh"
exec bwe combine-data "$@"
