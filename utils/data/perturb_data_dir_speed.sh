#!/usr/bin/env bash
# Kaldi has utils/perturb_data_dir_speed.sh under this name too.
exec "$(dirname "$0")/../perturb_data_dir_speed.sh" "$@"
