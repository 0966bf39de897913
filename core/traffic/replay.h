#pragma once

#include "core/limiter/interned.h"
#include "core/policy/ids.h"
#include "core/policy/policy.h"
#include "core/traffic/outcome.h"
#include "core/traffic/progress.h"

#include <filesystem>

namespace penstock {

struct ReplayedClient {
    ClientId id;
    Name tier;
    std::uint32_t requests = 0;
    std::uint32_t limited = 0;
    std::uint32_t denied = 0;
    /// The rest hold only for a client that was refused.
    std::uint32_t mainCause = 0; ///< In its result's `causes`.
    WallTime firstRefused;
    WallTime lastRefused;

    std::uint32_t refused() const { return limited + denied; }
};

/// What one policy would have done.
struct ReplayResult {
    TrafficTally tally;
    TrafficSeries series;                ///< From the replay's `first`.
    std::vector<RefusalCause> causes;    ///< The most first.
    std::vector<ReplayedClient> clients; ///< Every one, the most limited first.

    std::int64_t refusedClients() const;
};

struct LogFileSummary {
    std::string name;
    std::int64_t requests = 0;
    std::int64_t skipped = 0;
    std::int64_t sampleLine = 0; ///< The first that was skipped,
    std::string sample;          ///< and its start, printable.
};

/// The tightest fixed window of one length that leaves the chosen share of a tier's clients untouched.
struct Suggestion {
    std::string tier;
    Limit limit;
    std::int64_t clients = 0;
    std::int64_t untouched = 0;

    /// The tier with only this limit, to paste into a policy.
    std::string toml() const;
};

struct ReplayOptions {
    std::vector<std::filesystem::path> logs; ///< "-" is standard input.
    Policy policy = defaultPolicy();
    std::optional<Policy> other;
    std::optional<double> suggestPercent; ///< Of clients to leave untouched: above 0, up to 100.
};

struct Replay {
    std::vector<LogFileSummary> files;
    WallTime first;
    WallTime last;
    ReplayResult result;
    std::optional<ReplayResult> other;
    std::vector<Shift> shifts; ///< From `result` to `other`.
    std::optional<double> suggestPercent;
    std::vector<Suggestion> suggestions; ///< By tier, then by length.
    std::vector<std::string> warnings;

    std::int64_t skipped() const;
};

/// Puts access logs through a limiter of its own, in time order.
/// Throws InvalidInput, naming the file, if one cannot be read or has no log line.
Replay replay(const ReplayOptions& options, const Progress& progress = {});

} // namespace penstock
