#include "core/limiter/algorithms.h"

#include "core/policy/calendar.h"

namespace penstock {
namespace {

__extension__ using Wide = unsigned __int128;

std::int64_t quotient(Wide dividend, std::int64_t divisor) {
    constexpr std::uint64_t century = Duration(std::chrono::years(100)).count();
    if (dividend >> 64 == 0) // the usual case, and one instruction
        return static_cast<std::int64_t>(std::min(static_cast<std::uint64_t>(dividend) / divisor, century));
    return static_cast<std::int64_t>(std::min<Wide>(dividend / divisor, century));
}

Duration endOfPeriod(const Pace& pace, Duration t) {
    return periodEnd(pace.period, *pace.zone, pace.billingDay, WallTime(t)).time_since_epoch();
}

} // namespace

std::int64_t scaledDown(std::int64_t a, std::int64_t b, std::int64_t c) {
    return quotient(Wide(static_cast<std::uint64_t>(a)) * static_cast<std::uint64_t>(b), c);
}

std::int64_t scaledUp(std::int64_t a, std::int64_t b, std::int64_t c) {
    return quotient(
        Wide(static_cast<std::uint64_t>(a)) * static_cast<std::uint64_t>(b) + static_cast<std::uint64_t>(c - 1), c);
}

Usage CalendarWindow::open(const Pace& pace, Duration t, Units used) {
    return {endOfPeriod(pace, t), used};
}

Usage CalendarWindow::advance(const Pace& pace, Usage usage, Duration t) {
    if (t >= usage.anchor)
        return open(pace, t, 0);
    // After a step back, the next period's count stands. One further ahead was opened by a clock that was wrong.
    constexpr std::array longest{std::chrono::hours(25), std::chrono::hours(7 * 24 + 1),
                                 std::chrono::hours(31 * 24 + 1)};
    const bool opensLater = usage.anchor - t > longest[static_cast<std::size_t>(pace.period)];
    return opensLater && usage.anchor > endOfPeriod(pace, endOfPeriod(pace, t)) ? open(pace, t, usage.used) : usage;
}

Usage carriedOver(const Pace& from, Usage usage, const Pace& to, Now now) {
    const Units held = withAlgorithm(from, [&](auto algorithm) {
        const Duration t = from.clock(now);
        return algorithm.held(from, algorithm.advance(from, usage, t), t);
    });
    return withAlgorithm(to,
                         [&](auto algorithm) { return algorithm.open(to, to.clock(now), std::min(held, maxUnits)); });
}

bool isSpent(const Pace& pace, Usage usage, Now now) {
    return withAlgorithm(pace, [&](auto algorithm) { return algorithm.isSpent(pace, usage, pace.clock(now)); });
}

} // namespace penstock
