#pragma once

#include "core/stats/figures.h"

#include <boost/json/object.hpp>

#include <functional>

/// The statistics as the admin API gives them. Times are RFC 3339.
/// COUNTS below stands for the fields "admitted", "refused", "limited" and "would_refuse".
namespace penstock {

/// An account's name, or whatever else people know the client by.
using ClientNamer = std::function<std::string(const ClientId&)>;

/// {COUNTS}
boost::json::object toJson(const Counts& counts);

/// {"from", "to", "step": seconds, "totals": {COUNTS}, "overall": {COUNTS}, "tiers": [{"tier", COUNTS}],
///  "clients": [{"client", "name", "tier", "simulated", "watched", "since", COUNTS, "remaining", "limit"}],
///  "marks": [{"at", "kind": "policy" | "run-start" | "run-end", "label"}]}
/// Outside "totals", each of COUNTS, "remaining" and "limit" is an array with a value for each step; the last two
/// hold null where the quota is unknown. To fetch only what is new, ask from the last answer's "to".
boost::json::object toJson(const SeriesSet& series, const ClientNamer& nameOf);

/// {"client", "name", "tier", "simulated", "watched", COUNTS, "last_minute": {COUNTS}, "per_second", "limit_name",
///  "limit", "remaining", "reset", "first_seen", "last_seen"}. The four on the limit are null if it has none.
boost::json::object toJson(const ClientActivity& activity, const ClientNamer& nameOf);

/// {"client", "name", "tier", "simulated", "key", "code", "shadow", "limit", "route", "first", "last", "count"}.
/// "shadow" is true if the requests only would have been refused. "key", "limit" and "route" may be null.
boost::json::object toJson(const RefusalRun& run, const ClientNamer& nameOf);

} // namespace penstock
