#!/usr/bin/env bash
# Kaldi has utils/combine_data.sh under this name too.
exec "$(dirname "$0")/../combine_data.sh" "$@"
