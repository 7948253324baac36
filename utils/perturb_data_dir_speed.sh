#!/usr/bin/env bash
# Usage: utils/perturb_data_dir_speed.sh [options] <factor> <src> <dest>
# A copy at another speed; unlike in Kaldi, the audio is written to <dest>/wav.
. "$(dirname "$0")/../utils/path.sh"
exec bwe perturb-speed "$@"
