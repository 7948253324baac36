# shellcheck shell=bash disable=SC2154,SC2034
# The voice study (Ghai and Sinha), stages 2 to 9; bwe/experiment/voice_study.py has their actions.
# It expects data/{train_adult,train_child,dev_child,test_child,test_adult} and data/local/lexicon.txt from a
# recipe's stage 1. A recipe with other sets names them in study_options.
# shellcheck source=local/recipe.sh
. "$(dirname "${BASH_SOURCE[0]}")/recipe.sh"

system=word # or tri1

# Call this before stage 1, so that an invalid setting stops the recipe before it writes anything.
configure_voice_study() {
  study_options+=(--study voice --system "$system")
  run_study_command check-study
}

run_voice_study() {
  run_stage 2 prepare_language "Lexicon and language model"
  run_stage 3 extract_features "Features"
  run_stage 4 train_recognisers "Recognisers from adults and from children"
  run_stage 5 decode_baselines "Baselines"
  run_stage 6 normalise_children "Children on the adults' models"
  run_stage 7 normalise_adults "Adults on the children's models"
  run_stage 8 measure_voices "Pitch, rate and glottal quotients, before and after"
  run_stage 9 write_results "Tables, figures and report"
  finish_recipe
}
