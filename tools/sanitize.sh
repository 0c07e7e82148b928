#!/usr/bin/env bash
# The tests under a sanitizer, on Linux with g++: bash tools/sanitize.sh address|thread [pattern of test files]
# "address" includes the checks for undefined behaviour. Both turn on the assertions of Eigen and the standard library.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  address) flags="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all" runtime=libasan.so ;;
  thread) flags="-fsanitize=thread" runtime=libtsan.so ;;
  *) echo "Say address or thread." >&2 && exit 2 ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/library" "$scratch/reports"
cat >"$scratch/Makevars" <<END
CXX17FLAGS = -O1 -g1 -fno-omit-frame-pointer -UNDEBUG -D_GLIBCXX_ASSERTIONS $flags
LDFLAGS = $flags
PKG_LIBS = -pthread
NO_DEBUG =
END
(cd "$scratch" && R CMD build --no-build-vignettes "$OLDPWD")
R_MAKEVARS_USER="$scratch/Makevars" R CMD INSTALL --no-test-load -l "$scratch/library" "$scratch"/trajmix_*.tar.gz

# R itself is not instrumented, so the runtime is loaded ahead of it, and what R never frees is no leak of ours.
options="log_path=$scratch/reports/report:allocator_may_return_null=1:die_after_fork=0"
# These have threads of their own, whose locks the runtime cannot see.
printf 'race:%s\n' pandoc libfontconfig libpango libglib >"$scratch/others"
status=0
ASAN_OPTIONS="$options:detect_leaks=0" UBSAN_OPTIONS="$options:print_stacktrace=1" \
  TSAN_OPTIONS="$options:suppressions=$scratch/others" \
  R_LIBS="$scratch/library" NOT_CRAN=true TESTTHAT_PARALLEL=false \
  R CMD env LD_PRELOAD="$(g++ -print-file-name=$runtime) $(g++ -print-file-name=libstdc++.so)" \
  "$(R RHOME)/bin/exec/R" --no-echo -e "testthat::test_dir('tests/testthat', '${2:-}', 'summary',
    package = 'trajmix', load_package = 'installed')" || status=1

reports=$(find "$scratch/reports" -type f | tee >(xargs -r cat >&2) | wc -l)
echo "$reports sanitizer reports"
[ "$status" -eq 0 ] && [ "$reports" -eq 0 ]
