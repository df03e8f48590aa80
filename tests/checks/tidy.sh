# Every C file of the build passes clang-tidy, as set up in .clang-tidy.
need clang-tidy-14 python3
# A file that several targets build is listed once for each, and would be analysed as often.
python3 - "$work" <<'PYTHON'
import json, sys
commands = {entry["file"]: entry for entry in json.load(open("build/compile_commands.json"))}
json.dump([entry for file, entry in commands.items() if file.startswith("../") and file.endswith(".c")],
          open(sys.argv[1] + "/compile_commands.json", "w"))
PYTHON
run-clang-tidy-14 -quiet -p "$work" -j "$(nproc)" -extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed -E 's/\x1b\[[0-9;]*m//g; /^(clang-tidy-14 |[0-9]+ warnings? generated)/d'
