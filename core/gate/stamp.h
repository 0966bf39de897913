#pragma once

#include "core/gate/message.h"
#include "core/gate/ticket.h"

#include <span>

/// What the gate tells clients about their limits.
namespace penstock {

void stampStanding(Ticket& ticket, const Standing& standing);
void stampDecision(Ticket& ticket, const Decision& decision);
/// Lets a page from `origin` read the rate-limit fields, and the gate's own answers.
void stampOrigin(Ticket& ticket, std::string_view origin);
/// The field lines that grant a preflight what it asks for.
std::string preflightGrant(const RequestHead& preflight);
/// The body of /_penstock/quota.
std::string quotaJson(const Identity& identity, std::span<const Standing> standings);

} // namespace penstock
