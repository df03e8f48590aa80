# Every shell script passes shellcheck. $work and $conda_prefix are set by whoever sources a check.
need shellcheck
shellcheck --external-sources .ci/run scripts/test scripts/demo scripts/setup.sh scripts/update-lists
shellcheck --external-sources --shell=bash --exclude=SC2154 tests/checks/*.sh tests/install/*.sh
