#!/usr/bin/env bash
# Usage: utils/validate_data_dir.sh [options] <data>
# Checks a data directory, and changes nothing.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe validate-data-dir "$@"
