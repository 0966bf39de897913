#pragma once

#include "core/limiter/decision.h"

#include <functional>

/// Seeded properties that hold for anything that decides. Each returns whether it held, and prints a counterexample.
namespace penstock::test {

using Decide = std::function<Decision(const Claim&, Now)>;
/// Gives a decider that has seen no request. Two may be in use at once.
using FreshDecider = std::function<Decide()>;

/// For random stacks of limits, up to the extremes that the validator accepts: it admits what the models admit and no
/// more, a refusal changes nothing, Remaining is what can be sent next, and Retry-After is enough while a second less
/// is not.
bool agreesWithModels(const FreshDecider& fresh);
bool ignoresOrderOfLimits(const FreshDecider& fresh);

} // namespace penstock::test
