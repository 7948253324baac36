# shellcheck shell=bash disable=SC2034
# What every recipe shares: its options, signal handling, the lock on its work directory, and running stages.
# A recipe sources a study's script, sets its defaults, and calls `parse_recipe_options "$@"`.
set -eo pipefail
# Older versions, such as macOS's 3.2, take an empty array for an unset variable.
[ "${BASH_VERSINFO[0]}" -lt 5 ] || set -u
# shellcheck source=utils/path.sh
. "$(dirname "${BASH_SOURCE[0]}")/../utils/path.sh"

work=$(dirname "$0")/work
stage=1
stop_stage=100
nj=0
cmd=
# As in Kaldi, a cmd.sh beside the recipe may set train_cmd and decode_cmd.
# shellcheck source=/dev/null
[ ! -f "$(dirname "$0")/cmd.sh" ] || . "$(dirname "$0")/cmd.sh"
methods=
conf=           # directory whose files replace those in conf/
leaves=1000     # of a triphone system
gaussians=8000
note=           # shown with the tables
lm_texts=()     # Kaldi text files for the language model; default: the training sets'
system=tri1     # or word
# State of the run. Assigned here so that environment variables have no effect.
current_stage=
corpus_options=() # for bwe start-recipe
study_options=()  # fields of the study's settings; see bwe/experiment/study_settings.py

parse_recipe_options() {
  local strict_options=true name signal size_help=
  for signal in HUP INT QUIT TERM; do
    # shellcheck disable=SC2064
    trap "stop_recipe $signal" "$signal"
  done
  [ "$system" = word ] ||
    size_help=$'\n'"  --leaves N, --gaussians N   size of the triphone systems (default: $leaves and $gaussians)"
  help_message=$(awk 'NR > 1 { if (!sub(/^# ?/, "")) exit; print }' "$0")"
  --work DIR       where everything is written (default: $work)
  --stage N        first stage to run; steps that are up to date are skipped in any case
  --stop-stage N   last stage to run
  --nj N           parallel jobs (default: one for each core)
  --cmd RUNNER     local (default), dask:ADDRESS, or slurm, sge or pbs with options; overrides cmd.sh
  --methods \"a b\"  conditions to compute (default: all that are installed)
  --conf DIR       files here replace those in conf/; conf/paper has the papers' exact values
  --note TEXT      shown with the tables
  --config FILE    name=value lines with any of these options$size_help
${more_help:-}"
  # shellcheck source=utils/parse_options.sh
  . "$root/utils/parse_options.sh"
  [ $# -eq 0 ] || exit_with_error "unexpected argument '$1'; see --help"
  for name in stage stop_stage nj leaves gaussians; do
    [[ ${!name} =~ ^[0-9]{1,9}$ ]] || exit_with_error "--${name//_/-} takes a whole number, not '${!name}'"
  done
  [ "$stage" -le "$stop_stage" ] || exit_with_error "--stage $stage is after --stop-stage $stop_stage, so no stage would run"
  [ -z "$conf" ] || [ -d "$conf" ] || exit_with_error "--conf: $conf is not a directory"
  jobs=(--nj "$nj" --cmd "${cmd:-${train_cmd:-local}}")
}

# run_interruptibly COMMAND [ARGUMENT ...]: in the background, because bash defers traps until a foreground command ends.
run_interruptibly() {
  exec "$@" <&0 &
  wait $!
}

# run_local_script SCRIPT [ARGUMENT ...]: run the main() of a Python script below local/.
run_local_script() {
  run_interruptibly bwe run "$root/local/$1" "${@:2}"
}

# run_study_command COMMAND [ARGUMENT ...]: a bwe command that takes the study's settings and the work directory.
run_study_command() {
  local path text_options=()
  for path in "${lm_texts[@]}"; do text_options+=(--lm-texts "$path"); done
  run_interruptibly bwe "$1" "${study_options[@]}" "${text_options[@]}" ${methods:+--methods "$methods"} \
    --leaves "$leaves" --gaussians "$gaussians" --default-conf "$root/conf" ${conf:+--conf "$conf"} \
    --nj "$nj" --train-cmd "${cmd:-${train_cmd:-local}}" --decode-cmd "${cmd:-${decode_cmd:-local}}" \
    --note "$note" --recipe "$(basename "$(cd "$(dirname "$0")" && pwd)")" "$work" "${@:2}"
}

# stop_recipe SIGNAL: end the running step, then terminate by SIGNAL. A background step ignores SIGINT, so it gets SIGTERM.
stop_recipe() {
  trap '' HUP INT QUIT TERM
  # shellcheck disable=SC2046
  kill -TERM $(jobs -p) 2>/dev/null || true
  wait 2>/dev/null
  trap - "$1"
  kill -"$1" $$
  exit $((128 + $(kill -l "$1"))) # bash does not terminate on SIGQUIT
}

# refuse_options REASON NAME ...: fail if the user gave one of these options, which would have no effect.
refuse_options() {
  local name
  for name in "${@:2}"; do
    [[ $assigned_options != *" $name "* ]] || exit_with_error "--${name//_/-} has no effect $1; omit it"
  done
}

# record_corpus_settings NAME ...: the journal records these variables, which determine the output of stage 1.
record_corpus_settings() {
  local name
  for name in "$@"; do corpus_options+=(--corpus-setting "$name=${!name}"); done
}

# record_corpus_paths NAME ...: the same for paths, which are recorded as absolute, and may be omitted if stage 1 is skipped.
record_corpus_paths() {
  local name
  for name in "$@"; do corpus_options+=(--corpus-path "$name=${!name}"); done
}

exit_with_error() {
  echo "$0: $1" >&2
  exit 1
}

# require_directory OPTION VALUE
require_directory() {
  [ -n "$2" ] || exit_with_error "specify $1 DIR; see --help"
  [ -d "$2" ] || exit_with_error "$1: $2 is not a directory"
}

# Lock the work directory, print the plan, and refuse to skip a stage that ran with other settings.
start_recipe() {
  mkdir -p "$work/log" && exec 9>>"$work/.lock" &&
    BWE_LOG='' run_study_command start-recipe --stage "$stage" --stop-stage "$stop_stage" "${corpus_options[@]}" 9
}

# record_stage start|finish: see bwe/experiment/journal.py.
record_stage() {
  echo "$1 $current_stage" 2>/dev/null >>"$work/.journal" || exit_with_error "cannot write $work/.journal; check the free space"
}

# begin_stage NUMBER TITLE: true if the stage is to run.
begin_stage() {
  [ "$1" -ge "$stage" ] && [ "$1" -le "$stop_stage" ] || return 1
  if [ -n "$current_stage" ]; then record_stage finish; else start_recipe || exit 1; fi
  current_stage=$1
  record_stage start
  export BWE_LOG=$work/log/stage$1.log
  printf '\n== Stage %s: %s\n' "$1" "$2"
}

# run_stage NUMBER ACTION TITLE: ACTION is a method of the study's class, or write_results.
# bwe run-stage fails if the study has another number for ACTION.
run_stage() {
  if begin_stage "$1" "$3"; then run_study_command run-stage "$1" "$2"; fi
}

# Call this after the last stage. It fails if a row could not be computed.
finish_recipe() {
  [ -n "$current_stage" ] || exit_with_error "this run has no stage from --stage $stage to --stop-stage $stop_stage; see docs/recipes.md"
  record_stage finish
  [ ! -e "$work/.failures" ] || run_study_command finish-recipe
}
