#!/usr/bin/env bash
# Usage: steps/get_train_ctm.sh <data> <lang> <ali-dir>
# Word times in <ali-dir>/ctm, and phone times in <ali-dir>/phones.ctm.
. "$(dirname "$0")/../utils/path.sh"
exec bwe get-ctm "$@"
