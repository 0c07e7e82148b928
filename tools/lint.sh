#!/usr/bin/env bash
# Style and static checks: bash tools/lint.sh [r] [format] [warnings] [tidy]. With no name, all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

our_sources() { find src -name '*.cpp' ! -name RcppExports.cpp; }

# Other projects' headers are system headers, so that only our code is held to these standards.
includes=$(Rscript -e 'cat(paste("-isystem", c(R.home("include"),
  system.file("include", package = "Rcpp"), system.file("include", package = "RcppEigen"))))')
read -ra flags <<<"-std=c++17 -DNDEBUG -Isrc $includes -Wall -Wextra -Werror"

# lintr looks names up in the installed trajmix.
lint_r() {
  Rscript -e 'lints <- lintr::lint_dir(pattern = "[.]R(md)?$"); print(lints); quit(status = length(lints) > 0)'
}
lint_format() { { our_sources; find src -name '*.h'; } | xargs clang-format --dry-run --Werror; }
lint_warnings() { our_sources | xargs -P "$(nproc)" -I{} g++ "${flags[@]}" -O2 -c {} -o /dev/null; }
lint_tidy() { our_sources | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}"; }

[ $# -gt 0 ] || set -- r format warnings tidy
status=0
for check in "$@"; do
  echo "Lint: $check"
  "lint_$check" || { echo "Lint failed: $check"; status=1; }
done
exit "$status"
