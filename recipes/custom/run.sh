#!/usr/bin/env bash
# The bandwidth study on your own speech, in Kaldi data directories (`bwe import` makes them).
# Usage: recipes/custom/run.sh --train DIR --dev DIR --test [NAME=]DIR --lexicon FILE [options]
#   --test [NAME=]DIR   repeatable. It may be telephone speech, which makes `telephone` the default channel;
#                    the other sets need 16 kHz or more
#   --extender-train DIR   more speech for the extenders and the bigram, but not for the recognisers
#   --audio-channel N   the channel to use if the files have several; 0 is the first

# shellcheck source=local/bandwidth_study.sh
. "$(dirname "$0")/../../local/bandwidth_study.sh"

train=
dev=
test=()
lexicon=
extender_train=
audio_channel=
dev_set=dev
parse_recipe_options "$@"
record_corpus_paths train dev lexicon
record_corpus_settings audio_channel
# Later stages depend on whether --extender-train is given, so its absence is recorded too.
if [ -n "$extender_train" ]; then record_corpus_paths extender_train; else record_corpus_settings extender_train; fi

test_set_lines=$(bwe run "$root/local/custom/evaluation_sets.py" ${audio_channel:+--audio-channel "$audio_channel"} \
  "${test[@]/#/--test=}" -- "$work")
test_sets='' narrowband_sets=''
while read -r name kind directory; do
  test_sets+=" $name"
  [ "$kind" = wideband ] || narrowband_sets+=" $name"
  [ "$name" = test ] || name="test $name"
  corpus_options+=(--corpus-path "$name=$directory")
done <<<"$test_set_lines"
[[ -z $narrowband_sets || $assigned_options == *" channel "* ]] || channel=telephone

study_options+=(--train-set train --test-set "$test_sets" --narrowband-sets "$narrowband_sets" --matched-set "")
study_options+=(--extender-sets "train${extender_train:+ extender_train}")
[[ -n $note || -z $train || -z $dev || ${#test[@]} -eq 0 ]] || note="Trained on $train, tuned on $dev, tested on ${test[*]}."
configure_bandwidth_study

if begin_stage 1 "Your data, checked and copied"; then
  require_directory --train "$train"
  require_directory --dev "$dev"
  [ ${#test[@]} -gt 0 ] || exit_with_error "specify --test DIR; see --help"
  [ -n "$lexicon" ] || exit_with_error "specify --lexicon FILE; see --help"
  run_local_script custom/prepare.py "${jobs[@]}" ${lm:+--lm "$lm"} ${audio_channel:+--audio-channel "$audio_channel"} \
    ${extender_train:+--extender-train "$extender_train"} -- "$train" "$dev" "$lexicon" "$work" "${test[@]}"
fi
[ ! -s "$work/data/local/overlap.txt" ] || note="$note $(<"$work/data/local/overlap.txt")"
run_bandwidth_study
