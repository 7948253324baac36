#!/usr/bin/env bash
# Usage: steps/train_lda_mllt.sh [options] <num-leaves> <tot-gauss> <data> <lang> <ali-dir> <exp>
# Triphones on spliced cepstra, projected by LDA and MLLT.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe train-lda-mllt "$@"
