#!/usr/bin/env bash
# Usage: utils/data/get_reco2dur.sh <data>
# Writes each recording's duration to <data>/reco2dur.
. "$(dirname "$0")/../../utils/path.sh"
exec bwe get-reco2dur "$@"
