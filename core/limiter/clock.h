#pragma once

#include "core/policy/time.h"

#include <atomic>

namespace penstock {

/// The machine's time, for the engine to pass to the limiter. Any thread may use it.
class Clock {
public:
    Clock();

    /// Costs one clock read: wall time is the timeline plus the offset that resync() last saw.
    Now now() const;
    /// Notices a step of the wall clock. Call it a few times a second.
    void resync();

private:
    Duration bootedAt_;
    std::atomic<Duration> wallOffset_{};
};

} // namespace penstock
