#!/usr/bin/env bash
# The voice study on the paper's own corpus, TIDIGITS (LDC93S10), at 8 kHz with whole-word HMMs.
# Usage: recipes/tidigits/run.sh --corpus DIR [options]

# shellcheck source=local/voice_study.sh
. "$(dirname "$0")/../../local/voice_study.sh"

corpus=
study_options+=(--adult-train TR1 --adult-dev DEV_AD --adult-test AD)
study_options+=(--child-train TR2 --child-dev DEV_CH --child-test CH1 --child-matched CH2)
note="Speech from a corpus in the layout of TIDIGITS."
parse_recipe_options "$@"
record_corpus_paths corpus
configure_voice_study

if begin_stage 1 "Corpus"; then
  require_directory --corpus "$corpus"
  run_local_script tidigits/prepare.py "${jobs[@]}" "$corpus" "$work"
fi
run_voice_study
