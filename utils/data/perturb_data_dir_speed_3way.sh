#!/usr/bin/env bash
# Usage: utils/data/perturb_data_dir_speed_3way.sh [options] <src> <dest>
# The speeds 0.9, 1.0 and 1.1; unlike in Kaldi, the new audio is written to <dest>/wav.
. "$(dirname "$0")/../../utils/path.sh"
exec bwe perturb-speed-3way "$@"
