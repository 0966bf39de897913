#pragma once

#include "ui/models/key_lists.h"
#include "ui/pages/page.h"

namespace penstock::ui {

/// On that account; without one, on an account of its own.
void createKey(Page& page, const std::optional<AccountRecord>& account = {});
void editKey(Page& page, const KeyRecord& key);
void rotateKey(Page& page, const KeyRecord& key);
/// Sends real requests to the gate, and shows each answer whole.
void sendRequest(Page& page, const QString& secret = {});

} // namespace penstock::ui
