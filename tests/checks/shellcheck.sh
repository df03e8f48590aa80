# Every shell script passes shellcheck. $work and $conda_prefix are set by whoever sources a check.
need shellcheck
mapfile -t programs < <(grep -lrx '#!/usr/bin/env bash' .ci scripts)
shellcheck --external-sources "${programs[@]}" scripts/*.sh
shellcheck --external-sources --shell=bash --exclude=SC2154 tests/checks/*.sh tests/install/*.sh
