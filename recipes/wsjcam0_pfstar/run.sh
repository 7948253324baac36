#!/usr/bin/env bash
# The bandwidth study on the paper's own corpora: HMMs trained on WSJCAM0's adults, tested on PF-STAR's children.
# Usage: recipes/wsjcam0_pfstar/run.sh --wsjcam0 DIR --pfstar DIR [options]
#   --lexicon FILE   BEEP's beep-1.0, or CMUdict (default: download BEEP from OpenSLR, or from --lexicon-url URL)
#   --whole-lexicon true   keep every word of the lexicon, not only those of the training sets
#   --lm-texts FILE  Kaldi text for the bigram, besides that of the children's training set; repeatable
#   --audio-channel N   the channel to use if PF-STAR's files have several; 0 is the first
#   --seed N         seed of the paper's two subsets
#   --study voice    run the voice study instead; specify it a work directory of its own

# shellcheck source=local/voice_study.sh
. "$(dirname "$0")/../../local/voice_study.sh"
# shellcheck source=local/bandwidth_study.sh
. "$(dirname "$0")/../../local/bandwidth_study.sh"

wsjcam0=
pfstar=
lexicon=
lexicon_url=
whole_lexicon=false
audio_channel=
seed=0
study=bandwidth
system=tri1
note="Speech from corpora in the layouts of WSJCAM0 and PF-STAR."
parse_recipe_options "$@"
record_corpus_paths wsjcam0 pfstar lexicon
record_corpus_settings lexicon_url whole_lexicon audio_channel seed
[ -z "$lexicon" ] || refuse_options "with --lexicon" lexicon_url
[ -z "$lm" ] || refuse_options "with --lm" lm_texts
[ "$study" != voice ] || refuse_options "in the voice study" channel models extender shipped tune adapt asr lm seed
lm_texts+=("$work/data/local/lm_text")
case $study in
  bandwidth)
    study_options+=(--extender-sets train_extender --quality-set test_quality)
    configure_bandwidth_study
    ;;
  voice) configure_voice_study ;;
  *) exit_with_error "--study takes bandwidth or voice, not '$study'" ;;
esac

if begin_stage 1 "Corpora"; then
  require_directory --wsjcam0 "$wsjcam0"
  require_directory --pfstar "$pfstar"
  run_local_script wsjcam0_pfstar/prepare.py "${jobs[@]}" --whole-lexicon "$whole_lexicon" --seed "$seed" \
    ${lexicon:+--lexicon "$lexicon"} ${lexicon_url:+--lexicon-url "$lexicon_url"} \
    ${audio_channel:+--audio-channel "$audio_channel"} "$wsjcam0" "$pfstar" "$work"
fi
"run_${study}_study"
