#!/usr/bin/env bash
# The bandwidth study on real speech: HMMs trained on speechocean762's adults, tested on its children.
# Usage: recipes/speechocean762/run.sh [options]
#   --corpus DIR     the corpus (default: download it, 521 MB, into the work directory)
#   --test-speakers published   test on the 32 children and 8 adults of the published tables (default: all)

# shellcheck source=local/bandwidth_study.sh
. "$(dirname "$0")/../../local/bandwidth_study.sh"
# shellcheck source=local/speechocean762/options.sh
. "$root/local/speechocean762/options.sh"

corpus=
note="Real speech: speechocean762 (Zhang et al. 2021, CC BY 4.0)."
parse_recipe_options "$@"
record_corpus_paths corpus
configure_test_speakers
configure_bandwidth_study

if begin_stage 1 "Corpus"; then
  [ -n "$corpus" ] || run_local_script speechocean762/download.py "$work/download"
  run_local_script speechocean762/prepare.py --test-speakers "$test_speakers" \
    "${corpus:-$work/download/speechocean762}" "$work"
fi
run_bandwidth_study
