#!/usr/bin/env bash
# The voice study on open digit strings at 8 kHz: AN4's adults and speechocean762's children, whole-word HMMs.
# Usage: recipes/digits/run.sh --an4 DIR --speechocean DIR [options]
#   --test-speakers published   test on the 32 children and 8 adults of the published tables (default: all)

# shellcheck source=local/voice_study.sh
. "$(dirname "$0")/../../local/voice_study.sh"
# shellcheck source=local/speechocean762/options.sh
. "$root/local/speechocean762/options.sh"

an4=
speechocean=
note="Real speech: digit strings from AN4 (Carnegie Mellon University) and speechocean762 (Zhang et al. 2021)."
parse_recipe_options "$@"
record_corpus_paths an4 speechocean
configure_test_speakers
configure_voice_study

if begin_stage 1 "Corpora"; then
  require_directory --an4 "$an4"
  require_directory --speechocean "$speechocean"
  run_local_script digits/prepare.py "${jobs[@]}" --test-speakers "$test_speakers" "$an4" "$speechocean" "$work"
fi
run_voice_study
