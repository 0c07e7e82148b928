#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/sequences/kernels.h"

#define TRAJMIX_VECTOR_BYTES 16
#include "core/sequences/lanes.h"

namespace trajmix::sequences {

const SequenceKernels& baseline_sequence_kernels() { return kSequenceKernels; }

const SequenceKernels& fastest_sequence_kernels() {
#ifdef TRAJMIX_HAS_AVX2_KERNELS
  if (&fastest_kernels() == &avx2_kernels()) return avx2_sequence_kernels();
#endif
  return baseline_sequence_kernels();
}

void* scratch_memory(Worker& worker, std::size_t bytes) {
  worker.rows.assign(bytes / sizeof(Row) + 1, Row{});
  return worker.rows.data();
}

}  // namespace trajmix::sequences
