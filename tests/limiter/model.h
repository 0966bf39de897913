#pragma once

#include "core/policy/policy.h"

namespace penstock::test {

/// A limit as its manual describes it. It keeps every admitted request, works each answer out afresh in exact
/// fractions, and shares no code with the limiter. For durations only.
class ModelLimit {
public:
    explicit ModelLimit(Limit limit) : limit_(std::move(limit)) {}

    /// The greatest cost that it would admit at `time`.
    Units room(Duration time) const;
    void admit(Duration time, Units cost) { admitted_.push_back({time, cost}); }

private:
    struct Admitted {
        Duration time;
        Units cost;
    };

    Units roomInWindow(Duration time) const;
    Units roomInBucket(Duration time) const;

    Limit limit_;
    std::vector<Admitted> admitted_;
};

} // namespace penstock::test
