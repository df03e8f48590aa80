# For the checks that run Windows programs. Source it after common.sh.
# shellcheck shell=bash
need wine wine64

export WINEPREFIX=$outside/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
mkdir "$WINEPREFIX"
# One server stays for the whole check. Wine's services would otherwise start with a test, and hold its output open.
trap 'wineserver --kill; wineserver --wait; rm -rf "$outside"' EXIT
wineserver --persistent
wine wineboot --init &>"$work/wineboot.log"

# windows PROGRAM ARGUMENT...: runs it, and drops the carriage returns from what it prints.
windows() { wine "$@" | tr -d '\r'; }
