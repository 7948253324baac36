#!/usr/bin/env bash
# Kaldi has utils/validate_data_dir.sh under this name too.
exec "$(dirname "$0")/../validate_data_dir.sh" "$@"
