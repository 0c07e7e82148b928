#!/usr/bin/env bash
# Style and static checks of all code. lintr needs trajmix to be installed.
set -euo pipefail
cd "$(dirname "$0")/.."

Rscript -e 'lints <- lintr::lint_dir(pattern = "[.]R(md)?$"); print(lints); quit(status = length(lints) > 0)'

ours() { find src \( -name '*.cpp' -o -name "$1" \) ! -name RcppExports.cpp; }
ours '*.h' | xargs clang-format --dry-run --Werror

# Other projects' headers are system headers, so that only our code is held to these standards.
includes=$(Rscript -e 'cat(paste("-isystem", c(R.home("include"),
  system.file("include", package = "Rcpp"), system.file("include", package = "RcppEigen"))))')
flags="-std=c++17 -DNDEBUG -Isrc $includes -Wall -Wextra -Werror"
ours '*.cpp' | xargs -P "$(nproc)" -I{} g++ $flags -O2 -c {} -o /dev/null
ours '*.cpp' | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- $flags
