#!/usr/bin/env bash
# Usage: steps/train_deltas.sh [options] <num-leaves> <tot-gauss> <data> <lang> <ali-dir> <exp>
# Tied cross-word triphones on cepstra and their deltas.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe train-deltas "$@"
