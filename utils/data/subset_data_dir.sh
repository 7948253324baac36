#!/usr/bin/env bash
# Kaldi has utils/subset_data_dir.sh under this name too.
exec "$(dirname "$0")/../subset_data_dir.sh" "$@"
