#!/usr/bin/env bash
# Usage: utils/run.pl [--max-jobs-run <n>] [JOB=<first>:<last>] <log> <command> ...
# Runs a command locally with its output in <log>, once for each value of JOB, which is replaced in both.
# As in Kaldi, bash reads the arguments again, so \| and \> work, and the options that are meant for a queue are ignored.
set -u

exit_with_error() {
  echo "$0: $1" >&2
  exit 1
}

max_jobs=0
while [[ ${1:-} == -* ]]; do
  case $1 in
    -h | --help) exec sed -n '2,4s/^# //p' "$0" ;;
    --max-jobs-run) max_jobs=${2:-} ;;
    --mem | --num-threads | --gpu | --config | -l | -q) ;;
    *) exit_with_error "$1 is not supported; see --help" ;;
  esac
  shift 2 || exit_with_error "$1 needs a value"
done
[[ $max_jobs =~ ^[0-9]+$ ]] || exit_with_error "--max-jobs-run takes a whole number, not '$max_jobs'"

variable='' first=1 last=1
if [[ ${1:-} =~ ^([A-Za-z_][A-Za-z0-9_]*)=([0-9]+)(:([0-9]+))?$ ]]; then
  variable=${BASH_REMATCH[1]} first=$((10#${BASH_REMATCH[2]})) last=$((10#${BASH_REMATCH[4]:-$first}))
  [ "$first" -le "$last" ] || exit_with_error "the range $1 is empty"
  shift
fi
[ $# -ge 2 ] || exit_with_error "specify a log file and a command; see --help"
log=$1
shift
[[ $first == "$last" || $log == *"$variable"* ]] || exit_with_error "the log $log must contain $variable, or jobs would share it"

command=
for argument in "$@"; do
  case $argument in
    *[[:space:]]*\"* | *\"*[[:space:]]*) command+="'$argument' " ;;
    '' | *[[:space:]]*) command+="\"$argument\" " ;;
    *) command+="$argument " ;;
  esac
done

# run_job NUMBER
# shellcheck disable=SC2317,SC2329
run_job() {
  local job_log=$log job_command=$command status
  [ -z "$variable" ] || job_log=${log//$variable/$1} job_command=${command//$variable/$1}
  mkdir -p "$(dirname "$job_log")" && printf '# %s\n# Started at %s\n' "$job_command" "$(date)" >"$job_log" || return 1
  bash -c "$job_command" >>"$job_log" 2>&1
  status=$?
  echo "# Ended (code $status) at $(date)" >>"$job_log"
  [ $status -eq 0 ] || { echo "run.pl: a job failed with status $status; see $job_log" >&2 && return 1; }
}

export -f run_job
export log command variable
seq "$first" "$last" | xargs -P "$max_jobs" -I NUMBER bash -c 'run_job NUMBER' || exit 1
