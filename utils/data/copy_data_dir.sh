#!/usr/bin/env bash
# Kaldi has utils/copy_data_dir.sh under this name too.
exec "$(dirname "$0")/../copy_data_dir.sh" "$@"
