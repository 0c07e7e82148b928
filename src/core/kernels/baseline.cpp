#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/kernels/kernels.h"

#define TRAJMIX_LANES 2
#include "core/kernels/table.h"

namespace trajmix {

const Kernels& baseline_kernels() {
  static constexpr Kernels kKernels = kernel_table("baseline");
  return kKernels;
}

const Kernels& fastest_kernels() {
#ifdef TRAJMIX_HAS_AVX2_KERNELS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2_kernels();
#endif
  return baseline_kernels();
}

}  // namespace trajmix
