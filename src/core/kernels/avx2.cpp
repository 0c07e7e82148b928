// Every header with inline functions comes before the target changes: a copy of one that held AVX2
// instructions could be linked into the baseline code.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/kernels/kernels.h"

#ifdef TRAJMIX_HAS_AVX2_KERNELS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define TRAJMIX_LANES 4
#include "core/kernels/table.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const trajmix::Kernels& trajmix::avx2_kernels() {
  static constexpr Kernels kKernels = kernel_table("avx2");
  return kKernels;
}

#endif
