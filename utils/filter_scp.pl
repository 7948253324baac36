#!/usr/bin/env bash
# Usage: utils/filter_scp.pl [--exclude] [-f <field>] <id-list> [<table>]
# Prints the lines whose id is listed.
. "$(dirname "$0")/../utils/path.sh"
exec bwe filter-scp "$@"
