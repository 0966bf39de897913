#include "core/stats/count_series.h"

#include <algorithm>

namespace penstock {

using namespace std::chrono_literals;

WallSecond CountSeries::oldestSecond(WallSecond now) {
    // A minute to spare, so that a request for the last hour gets seconds however long it took to arrive.
    return std::chrono::floor<std::chrono::minutes>(now - 61min);
}

WallSecond CountSeries::oldestMinute(WallSecond now) {
    return std::chrono::floor<std::chrono::minutes>(now - 24h);
}

CountSeries::Points::const_iterator CountSeries::firstFrom(WallSecond second) const {
    return std::partition_point(points_.begin(), points_.end(), [&](const Point& point) { return point.at < second; });
}

CountSeries::Points::iterator CountSeries::pointAt(WallSecond second) {
    // Nearly always the last point or the one before it.
    auto after = points_.end();
    while (after != points_.begin() && std::prev(after)->at > second)
        --after;
    if (after == points_.begin())
        return points_.insert(after, {.at = second});
    const auto before = std::prev(after);
    return before->at == second ? before : points_.insert(after, {.at = second, .quota = before->quota});
}

void CountSeries::setQuota(WallSecond second, std::optional<Quota> quota) {
    if (quota == (empty() ? std::nullopt : points_.back().quota))
        return;
    for (auto point = pointAt(second); point != points_.end(); ++point)
        point->quota = quota;
}

void CountSeries::age(WallSecond now) {
    const auto foldUntil = oldestSecond(now);
    if (foldUntil == foldedUntil_)
        return;
    foldedUntil_ = foldUntil;

    const auto recent = firstFrom(foldUntil);
    Points minutes;
    for (auto point = firstFrom(oldestMinute(now)); point != recent; ++point) {
        const WallSecond minute = std::chrono::floor<std::chrono::minutes>(point->at);
        if (minutes.empty() || minutes.back().at != minute)
            minutes.push_back({.at = minute});
        minutes.back().counts.add(point->counts.counts());
        minutes.back().quota = point->quota;
    }
    points_.erase(points_.begin(), recent);
    points_.insert(points_.begin(), minutes.begin(), minutes.end());
}

Counts CountSeries::sum(WallSecond from, WallSecond to) const {
    Counts total;
    for (auto point = firstFrom(from); point != points_.end() && point->at < to; ++point)
        total += point->counts.counts();
    return total;
}

std::vector<Counts> CountSeries::counts(const TimeAxis& axis) const {
    std::vector<Counts> steps(axis.size());
    for (auto point = firstFrom(axis.from); point != points_.end() && point->at < axis.to; ++point)
        steps[axis.indexOf(point->at)] += point->counts.counts();
    return steps;
}

std::vector<std::optional<Quota>> CountSeries::quotas(const TimeAxis& axis) const {
    auto point = firstFrom(axis.from);
    auto current = point == points_.begin() ? std::nullopt : std::prev(point)->quota;

    std::vector<std::optional<Quota>> steps;
    steps.reserve(axis.size());
    for (auto start = axis.from; start < axis.to; start += axis.step) {
        auto least = current;
        for (; point != points_.end() && point->at < start + axis.step; ++point) {
            current = point->quota;
            if (point->at == start || !least || (current && current->remaining < least->remaining))
                least = current;
        }
        steps.push_back(least);
    }
    return steps;
}

} // namespace penstock
