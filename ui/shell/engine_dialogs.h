#pragma once

#include "ui/models/engine_host.h"

class QWidget;

namespace penstock::ui {

/// What is known of the engine and of the nodes that it shares a store with, and ways to another.
void showEngineDetails(QWidget* parent, Session& session, EngineHost& host);
/// Sets where the hosted engine listens and what is behind it, and starts it afresh.
void askToHost(QWidget* parent, EngineHost& host);
void askToAttach(QWidget* parent, EngineHost& host);

} // namespace penstock::ui
