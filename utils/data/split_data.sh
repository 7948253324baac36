#!/usr/bin/env bash
# Kaldi has utils/split_data.sh under this name too.
exec "$(dirname "$0")/../split_data.sh" "$@"
