#!/usr/bin/env bash
# Usage: steps/train_sat.sh [options] <num-leaves> <tot-gauss> <data> <lang> <ali-dir> <exp>
# Triphones with speaker-adaptive training.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe train-sat "$@"
