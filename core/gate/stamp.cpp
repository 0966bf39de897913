#include "core/gate/stamp.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace penstock {

void stampStanding(Ticket& ticket, const Standing& standing) {
    ticket.hasLimits = true;
    ticket.stamp.add("X-RateLimit-Limit: ", standing.limit, "\r\nX-RateLimit-Remaining: ", standing.remaining,
                     "\r\nX-RateLimit-Reset: ", unixSecondsUp(standing.reset), "\r\n");
}

void stampDecision(Ticket& ticket, const Decision& decision) {
    if (decision.standing)
        stampStanding(ticket, *decision.standing);
    if (decision.retryAfter.count() > 0)
        ticket.stamp.add("Retry-After: ", decision.retryAfter.count(), "\r\n");
    const bool byLimit = decision.verdict == Verdict::RateLimited || decision.verdict == Verdict::CostExceedsLimit;
    if (byLimit && decision.standing)
        ticket.stamp.add("X-Penstock-Limit: ", *decision.standing->name, "\r\n");
}

void stampOrigin(Ticket& ticket, std::string_view origin) {
    ticket.origin = origin;
    ticket.stamp.add("Access-Control-Expose-Headers: X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, "
                     "Retry-After, X-Penstock-Limit, X-Penstock-Key\r\nVary: Origin\r\n");
}

std::string preflightGrant(const RequestHead& preflight) {
    Bytes fields;
    fields.add("Access-Control-Allow-Methods: ", preflight[FieldName::RequestMethod],
               "\r\nAccess-Control-Max-Age: 600\r\n");
    if (preflight.has(FieldName::RequestHeaders))
        fields.add("Access-Control-Allow-Headers: ", preflight[FieldName::RequestHeaders], "\r\n");
    return std::string(fields);
}

std::string quotaJson(const Identity& identity, std::span<const Standing> standings) {
    boost::json::array limits;
    for (const auto& standing : standings)
        limits.push_back(boost::json::object{{"name", *standing.name},
                                             {"limit", standing.limit},
                                             {"remaining", standing.remaining},
                                             {"reset", unixSecondsUp(standing.reset)}});
    return boost::json::serialize(boost::json::object{
        {"client", identity.client.text()}, {"tier", *identity.tier->name}, {"limits", std::move(limits)}});
}

} // namespace penstock
