# shellcheck shell=bash
# stage NAME COMMAND... runs the command, and prints how long it took.
stage() {
  local TIMEFORMAT="== $1: %0R s; of the processors, %0U s user and %0S s system"
  time "${@:2}"
}
