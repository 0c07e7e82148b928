#!/usr/bin/env bash
# R CMD check --as-cran of a built tarball, in a scratch folder. Any note, warning or error fails it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

export MAKEFLAGS="-j$(nproc)"
# Compiled kernels, byte code and the manual come to more than the 5 MB at which R notes the size.
export _R_CHECK_PKG_SIZES_THRESHOLD_=10
# These two would ask servers about the package's name and the time.
export _R_CHECK_CRAN_INCOMING_=false _R_CHECK_SYSTEM_CLOCK_=false
# A busy machine is no fault of an example.
export _R_CHECK_EXAMPLE_TIMING_THRESHOLD_=30
R CMD build "$checkout"
R CMD check --as-cran --no-manual "$@" trajmix_*.tar.gz
grep -qx 'Status: OK' trajmix.Rcheck/00check.log
