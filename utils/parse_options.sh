# shellcheck shell=bash
# Source this after setting the defaults. `--foo-bar value` sets foo_bar, which must already exist; if it is an
# array, the value is appended. Booleans take true or false. A `--config FILE` of name=value lines loads first, so
# that the command line wins; unlike in Kaldi it is read, not run. `--help` prints $help_message. What is left in
# "$@" are the positional arguments. An option that is no array cannot have two values on the command line, nor in
# the config files. With strict_options=true, only the options that $help_message lists are accepted, and no value
# may be blank. $assigned_options lists the names that were set, each between spaces.

_exit_with_error() {
  echo "$0: $_location$1" >&2
  exit 1
}

# _set_option --NAME [VALUE]
_set_option() {
  local _name=${1#--} _declaration
  _name=${_name//-/_}
  if ! [[ $_name =~ ^[a-z][a-zA-Z0-9_]*$ ]] || ! _declaration=$(declare -p "$_name" 2>/dev/null); then
    _exit_with_error "$1 is not an option; see --help"
  fi
  if [ "${strict_options:-}" = true ]; then
    [[ ${help_message:-} =~ --${_name//_/-}[^a-z0-9-] ]] || _exit_with_error "$1 is not an option; see --help"
    [[ ${2-missing} == *[![:space:]]* ]] || _exit_with_error "$1 cannot be empty; specify a value, or omit the option"
  fi
  [ $# -eq 2 ] || _exit_with_error "$1 needs a value"
  assigned_options="$assigned_options$_name "
  if [[ $_declaration == "declare -a"* ]]; then
    eval "$_name+=(\"\$2\")"
  else
    case ${!_name}:$2 in
      true:[Tt][Rr][Uu][Ee] | false:[Tt][Rr][Uu][Ee]) set -- "$1" true ;;
      true:[Ff][Aa][Ll][Ss][Ee] | false:[Ff][Aa][Ll][Ss][Ee]) set -- "$1" false ;;
      true:* | false:*) _exit_with_error "$1 takes true or false, not '$2'" ;;
    esac
    [ "$_name:$2" != cmd: ] || _exit_with_error "--cmd cannot be empty"
    [[ $_scalar_names != *" $_name "* || ${!_name} == "$2" ]] ||
      _exit_with_error "$1 is given twice, as '${!_name}' and '$2'; specify it once"
    _scalar_names="$_scalar_names$_name "
    eval "$_name=\$2"
  fi
}

_read_config() {
  local _line _line_number=0 _spaces='[[:space:]]*' _line_end='([[:space:]]+#.*|[[:space:]]*)$'
  local _value="(\"([^\"\$\`]*)\"|'([^']*)'|([^[:space:]\"'\$\`;]*))"
  local _blank="^$_spaces(#|\$)" _setting="^$_spaces(--)?([a-zA-Z0-9_-]+)$_spaces=$_spaces$_value$_line_end"
  [ -f "$1" ] || _exit_with_error "the config file $1 does not exist"
  while IFS= read -r _line || [ -n "$_line" ]; do
    _line_number=$((_line_number + 1)) _line=${_line#$'\xef\xbb\xbf'}
    _location="$1:$_line_number: "
    ! [[ $_line =~ $_blank ]] || continue
    [[ $_line =~ $_setting ]] ||
      _exit_with_error "write name=value, with quotes around a value that has spaces; \$ and commands are not expanded"
    _set_option "--${BASH_REMATCH[2]}" "${BASH_REMATCH[4]}${BASH_REMATCH[5]}${BASH_REMATCH[6]}"
  done < <(LC_ALL=C sed $'s/\r$//' "$1" | LC_ALL=C tr '\r' '\n')
  _location=
}

_previous_argument='' _location='' _scalar_names=' ' assigned_options=' '
for _argument in "$@"; do
  [ "$_previous_argument" != --config ] || _read_config "$_argument"
  _previous_argument=$_argument
done

_scalar_names=' '
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help)
      printf '%s\n' "${help_message:-$0 has no help.}"
      exit 0
      ;;
    --*=*) _exit_with_error "write '${1%%=*} ${1#*=}', not '$1'" ;;
    --config) shift 2 || _exit_with_error "--config needs a value" ;;
    --*)
      _set_option "${@:1:2}"
      shift 2
      ;;
    *) break ;;
  esac
done
