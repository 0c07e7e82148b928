#!/usr/bin/env bash
# R CMD check of a built tarball, in a scratch folder. Any note, warning or error fails it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

export MAKEFLAGS="-j$(nproc)"
R CMD build "$checkout"
R CMD check --no-manual "$@" trajmix_*.tar.gz
grep -qx 'Status: OK' trajmix.Rcheck/00check.log
