#!/usr/bin/env bash
# Usage: utils/eps2disambig.pl [<text-fst>]
# Replaces the input label <eps> by #0.
. "$(dirname "$0")/../utils/path.sh"
exec bwe eps2disambig "$@"
