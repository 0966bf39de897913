#pragma once

#include "app/command.h"

#include <penstock/discovery.h>
#include <penstock/engine_options.h>

/// The options that `penstock` and `penstock-console` share.
namespace penstock {

std::vector<Option> serveOptions();
EngineOptions engineOptionsOf(const Arguments& arguments);

/// Writes the lines `gate: URL` and `admin: URL`, which scripts wait for.
void printAddresses(const RunningEngine& engine);

} // namespace penstock
