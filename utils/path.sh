# shellcheck shell=bash
# Sourced by every script: sets $root, and finds bwe on PATH or else in the .venv that ./in-venv makes.
root=$(CDPATH='' cd -P "${BASH_SOURCE[0]%path.sh}.." && pwd)
command -v bwe >/dev/null || PATH=$root/.venv/bin:$PATH
if ! command -v bwe >/dev/null; then
  echo "$0: bwe is not installed; run this through ./in-venv, or activate the environment that has it" >&2
  exit 1
fi
