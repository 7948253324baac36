#!/usr/bin/env bash
# Usage: utils/fix_data_dir.sh <data>
# Sorts a data directory and drops incomplete utterances; the old files go to <data>/.backup.
. "$(dirname "$0")/../utils/path.sh"
exec bwe fix-data-dir "$@"
