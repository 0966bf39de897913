#pragma once

#include "core/policy/time.h"

#include <atomic>
#include <mutex>

namespace penstock {

/// The machine's time, for the engine to pass to the limiter. Any thread may use it.
class Clock {
public:
    Clock();

    /// Costs one clock read: wall time is the timeline plus the offset that resync() last saw.
    Now now() const;
    /// Notices a step of the wall clock. Call it a few times a second.
    void resync();
    /// From now on wall time is the timeline plus `offset`, whatever this machine's clock says.
    void follow(Duration offset);

private:
    Duration bootedAt_;
    std::atomic<Duration> wallOffset_{};
    std::mutex setting_;
    bool following_ = false;
};

} // namespace penstock
