#pragma once

#include "ui/models/client_records.h"
#include "ui/pages/page.h"

/// Dialogs that act on one client. Each says in the page's banner what it did.
namespace penstock::ui {

/// Edits its tier's limits, and offers numbers that would let `perSecond` through.
void editTierLimits(Page& page, const ClientName& client, double perSecond);
/// A new account, if `id` is empty.
void editAccount(Page& page, const QString& id, const JsonObject& account);
void changeTier(Page& page, const ClientName& client);
void resetUsage(Page& page, const Explanation& client);
/// Asks whom, if the client has no id.
void ban(Page& page, const ClientName& client);
void liftBan(Page& page, const BanRecord& ban);

} // namespace penstock::ui
