#!/usr/bin/env bash
# The voice study on real speech, with triphones at 16 kHz: speechocean762's children and adults.
# Usage: recipes/speechocean762_voice/run.sh [options]
#   --corpus DIR     the corpus (default: download it, 521 MB, into the work folder)

# shellcheck source=local/voice_study.sh
. "$(dirname "$0")/../../local/voice_study.sh"

corpus=
system=tri1
note="Real speech: speechocean762 (Zhang et al. 2021, CC BY 4.0)."
begin "$@"
record_settings corpus
choose_conditions

if stage 1 "Corpus"; then
  [ -n "$corpus" ] || bwe run "$root/local/speechocean762/download.py" "$work/download"
  bwe run "$root/local/speechocean762/prepare.py" "${corpus:-$work/download/speechocean762}" "$work"
fi
voice_study
