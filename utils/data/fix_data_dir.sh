#!/usr/bin/env bash
# Kaldi has utils/fix_data_dir.sh under this name too.
exec "$(dirname "$0")/../fix_data_dir.sh" "$@"
