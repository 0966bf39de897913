#pragma once

#include <QWidget>

namespace penstock::ui {

class Job;

/// While a Job runs: what it is doing, how far it is, and a button to cancel it.
QWidget* jobStrip(Job& job);

} // namespace penstock::ui
