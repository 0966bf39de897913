#include "core/limiter/clock.h"

#include <ctime>

namespace penstock {
namespace {

Duration readClock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

} // namespace

Clock::Clock() : bootedAt_(readClock(CLOCK_REALTIME) - readClock(CLOCK_BOOTTIME)) {}

Now Clock::now() const {
    const Duration timeline = bootedAt_ + readClock(CLOCK_BOOTTIME);
    return {Instant(timeline), WallTime(timeline + wallOffset_.load(std::memory_order_relaxed))};
}

void Clock::follow(Duration offset) {
    const std::lock_guard lock(setting_);
    following_ = true;
    wallOffset_.store(offset, std::memory_order_relaxed);
}

void Clock::resync() {
    const std::lock_guard lock(setting_);
    if (following_)
        return;
    // Only a real step moves the offset: jitter between the reads would make X-RateLimit-Reset flicker.
    constexpr std::chrono::milliseconds tolerance(5);
    const Duration before = bootedAt_ + readClock(CLOCK_BOOTTIME);
    const Duration offset = readClock(CLOCK_REALTIME) - before;
    const bool interrupted = bootedAt_ + readClock(CLOCK_BOOTTIME) - before > tolerance / 5;
    if (!interrupted && std::chrono::abs(offset - wallOffset_.load(std::memory_order_relaxed)) > tolerance)
        wallOffset_.store(offset, std::memory_order_relaxed);
}

} // namespace penstock
