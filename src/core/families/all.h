// Every family, under the name by which R asks for it.
#ifndef TRAJMIX_FAMILIES_ALL_H
#define TRAJMIX_FAMILIES_ALL_H

#include "core/families/beta.h"
#include "core/families/binomial.h"
#include "core/families/censored_normal.h"
#include "core/families/counts.h"
#include "core/families/hazards.h"
#include "core/families/links.h"
#include "core/families/nominal.h"
#include "core/families/ordinal.h"

namespace trajmix {
namespace {

inline constexpr Family kFamilies[] = {
    family<Bernoulli>("bernoulli"),
    family<Binomial>("binomial"),
    family<Plain<Poisson>>("poisson"),
    family<Inflated<Poisson>>("zi_poisson"),
    family<Plain<NegativeBinomial>>("neg_binomial", Extra::kRoot),
    family<Inflated<NegativeBinomial>>("zi_neg_binomial", Extra::kRoot),
    family<CensoredNormal>(kCensoredNormal, Extra::kLogSd),
    family<Ordinal<LogitLink>>("ordinal_logit"),
    family<Ordinal<ProbitLink>>("ordinal_probit"),
    family<Nominal>("nominal"),
    family<Beta>("beta", Extra::kLogSd),
    family<LinkedNormal<BasisLink>>("basis_link", Extra::kRoot),
    family<LinkedNormal<BetaLink>>("beta_link", Extra::kBetaLink),
    family<Weibull>("weibull", Extra::kLogWidth),
    family<WeibullRate>("weibull_rate", Extra::kLogWidth),
    family<BasisHazard>("basis_hazard", Extra::kRoot),
};

inline const Family* find_family(const char* name) {
  for (const Family& family : kFamilies) {
    if (std::strcmp(family.name, name) == 0) return &family;
  }
  return nullptr;
}

}  // namespace
}  // namespace trajmix

#endif
