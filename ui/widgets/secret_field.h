#pragma once

#include <QWidget>

namespace penstock::ui {

/// Shows `masked` until the user asks to see `text`, and copies `text` at a click.
QWidget* secretField(const QString& name, const QString& text, const QString& masked);

/// Puts it on the clipboard, and takes it off after `stay` unless something else is there by then.
void copySecret(const QString& secret, std::chrono::milliseconds stay = std::chrono::minutes(1));

} // namespace penstock::ui
