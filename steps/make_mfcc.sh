#!/usr/bin/env bash
# Usage: steps/make_mfcc.sh [options] <data> [<log-dir> [<mfcc-dir>]]
# MFCCs as HTK computes them; uncompressed by default.
# --help lists the options.
. "$(dirname "$0")/../utils/path.sh"
exec bwe make-mfcc "$@"
