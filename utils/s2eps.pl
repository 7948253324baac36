#!/usr/bin/env bash
# Usage: utils/s2eps.pl [<text-fst>]
# Replaces the labels <s> and </s> by <eps>.
. "$(dirname "$0")/../utils/path.sh"
exec bwe s2eps "$@"
