#pragma once

#include "core/traffic/exchange.h"

namespace penstock {

/// Works out from the rate-limit headers alone when the next request is safe, and spreads out what is left.
///
/// Headers tell neither a request's cost nor the algorithm, and a sliding window is still nearly full at its reset.
/// So it keeps one request in hand and waits a little past the reset, until it has seen the limit start afresh there.
class Pacer {
public:
    Duration nextAfter(const Allowance& seen, Duration now);

private:
    enum class AtReset : std::uint8_t { Unknown, Awaited, StartsAfresh, Lingers };

    void learn(const Allowance& seen, Duration now);

    std::optional<Allowance> last_;
    Units cost_ = 1;
    bool costMeasured_ = false;
    AtReset atReset_ = AtReset::Unknown;
    Duration window_{};
    Duration next_{};
};

} // namespace penstock
