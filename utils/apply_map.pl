#!/usr/bin/env bash
# Usage: utils/apply_map.pl [-f <fields>] [--permissive] <map> < input
# Replaces fields by their values in a table.
. "$(dirname "$0")/../utils/path.sh"
exec bwe apply-map "$@"
