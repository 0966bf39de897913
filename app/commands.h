#pragma once

#include "app/command.h"

/// The commands of `penstock`. Each function is in the file of its name.
namespace penstock {

std::vector<Command> serveCommands();

} // namespace penstock
