#!/usr/bin/env bash
# Usage: utils/split_data.sh [--per-utt | --per-reco] <data> <num-parts>
# Divides a data directory into <data>/split<num-parts>/1, 2, ...
. "$(dirname "$0")/../utils/path.sh"
exec bwe split-data "$@"
