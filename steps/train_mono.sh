#!/usr/bin/env bash
# Usage: steps/train_mono.sh [options] <data> <lang> <exp>
# Monophones from a flat start.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe train-mono "$@"
