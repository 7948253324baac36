#!/usr/bin/env bash
# The bandwidth study on a small corpus of SYNTHETIC speech, generated in stage 1. Nothing is downloaded.
# Usage: recipes/demo/run.sh [options]
#   --seed N         seed of the voices and of what they say
#   --utterances N   utterances for each speaker

# shellcheck source=local/bandwidth_study.sh
. "$(dirname "$0")/../../local/bandwidth_study.sh"

seed=0
utterances=6
conf=$root/conf/demo
shipped=true
leaves=200
gaussians=800
study_options+=(--pesq-files 10)
note="SYNTHETIC speech: these figures show that the stages work, and say nothing about real children."
parse_recipe_options "$@"
record_corpus_settings seed utterances
configure_bandwidth_study

if begin_stage 1 "Synthetic corpus"; then
  run_local_script demo/prepare.py "${jobs[@]}" --seed "$seed" --utterances "$utterances" "$work"
fi
run_bandwidth_study
