// As in kernels/avx2.cpp, every other header comes before the target changes.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/sequences/kernels.h"

#ifdef TRAJMIX_HAS_AVX2_KERNELS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,popcnt")
#endif

#define TRAJMIX_VECTOR_BYTES 32
#include "core/sequences/lanes.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const trajmix::sequences::SequenceKernels& trajmix::sequences::avx2_sequence_kernels() {
  return kSequenceKernels;
}

#endif
