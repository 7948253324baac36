#!/usr/bin/env bash
# Usage: utils/data/get_utt2dur.sh <data>
# Writes each utterance's duration to <data>/utt2dur.
. "$(dirname "$0")/../../utils/path.sh"
exec bwe get-utt2dur "$@"
