# shellcheck shell=bash disable=SC2154,SC2034
# The bandwidth study (Sreeram and Sinha), stages 2 to 12; bwe/experiment/bandwidth_study.py has their actions.
# It expects data/{train_adult,train_child,dev_child,test_child,test_adult} and data/local/lexicon.txt from a
# recipe's stage 1. A recipe with other sets names them in study_options.
# shellcheck source=local/recipe.sh
. "$(dirname "${BASH_SOURCE[0]}")/recipe.sh"

channel=decimate
models=
extender=()
shipped=false
tune=true
adapt=true
asr=
lm=
dev_set=dev_child
more_help="  --channel \"c d\"  any of decimate (default), telephone, g711u, g711a, gsm, amr, amr4.75 ... amr12.2
  --models \"m n\"   any of mono, tri1, tri2, tri3; NAME_ext is trained on each row's extended speech
                   (default: tri1 and tri3, with VTLN and tri1_ext for some rows)
  --methods \"net:contrast=0.5,1,1.5\"   gives a method options; a list of values sweeps them
  --extender NAME=SPEC   add your own: cmd:'PROGRAM {in} {out}', dir:DIR or py:MODULE:FACTORY; repeatable
  --lm ARPA        a ready language model (default: a bigram of the training text)
  --shipped BOOL   true uses the shipped networks in place of training them
  --tune false     keep the extenders' settings as they are in their conf files
  --adapt false    leave out the speaker-adapted recogniser and VTLN
  --asr hf:MODEL   also score the 16 kHz conditions with a pretrained model"

# Call this before stage 1, so that an invalid setting stops the recipe before it writes anything.
configure_bandwidth_study() {
  local assignment
  study_options+=(--study bandwidth --channel "$channel" --tune "$tune" --adapt "$adapt" --dev-set "$dev_set")
  study_options+=(--shipped "$shipped" ${models:+--models "$models"} ${asr:+--asr "$asr"} ${lm:+--lm "$lm"})
  for assignment in "${extender[@]}"; do study_options+=(--extender "$assignment"); done
  run_study_command check-study
}

run_bandwidth_study() {
  run_stage 2 prepare_language "Lexicon and language model"
  run_stage 3 simulate_channels "Telephone channels: $channel"
  run_stage 4 extract_features "Features"
  run_stage 5 train_recognisers "Recognisers at 16 and 8 kHz, with weights from $dev_set"
  run_stage 6 decode_baselines "Baselines"
  run_stage 7 train_extenders "Training the extenders"
  if $tune; then run_stage 8 tune_extenders "Tuning the extenders on $dev_set"; fi
  run_stage 9 decode_extended_speech "Extending and decoding"
  if $adapt; then run_stage 10 train_and_decode_adapted_model "Speaker adaptation and VTLN"; fi
  run_stage 11 measure_quality "Speech quality${asr:+, and $asr}"
  run_stage 12 write_results "Tables, figures and report"
  finish_recipe
}
