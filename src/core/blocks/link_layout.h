// Where the kernels of a linked outcome find their parameters, data and scratch.
#ifndef TRAJMIX_BLOCKS_LINK_LAYOUT_H
#define TRAJMIX_BLOCKS_LINK_LAYOUT_H

#include <vector>

#include "core/blocks/mixed_layout.h"

namespace trajmix {

struct LinkShape {
  // Otherwise a basis.
  bool is_beta;
  // Its parameters are these fixed effects.
  int first;
  int size;

  // Scratch for each subject's log slopes: their derivatives, and the products of those.
  int sums() const { return size + triangle(size); }
};

// Link l is that of the measurements of occasion l.
struct LinkedChunk {
  const std::vector<LinkShape>* links;
  // So many rows of what the links read, for each visit.
  const Row* data;
  int data_rows;
  int visits;
  FilterLayout layout;
  // Scratch.
  Row* design;
  Row* outcome;
  Row* sums;
};

}  // namespace trajmix

#endif
