#!/usr/bin/env bash
# Usage: steps/compute_cmvn_stats.sh <data> [<log-dir> [<cmvn-dir>]]
# Each speaker's feature statistics, in Kaldi's layout.
. "$(dirname "$0")/../utils/path.sh"
exec bwe compute-cmvn-stats "$@"
