# C and C++ files are laid out as .clang-format says. To mend one: clang-format-14 -i FILE
need clang-format-14
sources '*.c' '*.h' '*.cpp' | xargs -0 clang-format-14 --dry-run --Werror
