#!/usr/bin/env bash
# Usage: utils/best_wer.sh < lines
# Prints the lowest %WER line: grep WER <decode-dir>/wer_* | utils/best_wer.sh
. "$(dirname "$0")/../utils/path.sh"
exec bwe best-wer "$@"
