// Views of R's memory, and the objects of the core that are built on them.
#ifndef TRAJMIX_GLUE_H
#define TRAJMIX_GLUE_H

#include <Rcpp/Lightest>

#include "core/layout.h"
#include "core/model.h"
#include "core/prior.h"
#include "core/workers.h"

namespace glue {

// The values of `matrix` are not copied, so it must already hold doubles.
trajmix::MatrixView view(SEXP matrix);
// From a list with the `table` and its one-based `index`, in which 0 marks a held cell.
trajmix::Layout layout(const Rcpp::List& parameters);
// Null, unless the same list has a `prior`.
std::unique_ptr<trajmix::Prior> prior(const Rcpp::List& parameters);
const trajmix::Model& model(SEXP engine);
void poll_interrupt();

}  // namespace glue

#endif
