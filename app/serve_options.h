#pragma once

#include "app/command.h"
#include "core/client/admin_client.h"

#include <penstock/engine_options.h>

/// The options that `penstock` and `penstock-console` share.
namespace penstock {

std::vector<Option> serveOptions();
EngineOptions engineOptionsOf(const Arguments& arguments);

/// --connect, --token-file and --ca-file.
std::vector<Option> connectOptions();
/// Empty without --connect. The token comes from --token-file, else PENSTOCK_ADMIN_TOKEN, else from this user's
/// running engine at that URL; failing all three, it is empty.
std::optional<AdminEndpoint> remoteEndpointOf(const Arguments& arguments);

/// The one line in a file, or in stdin for "-". Secrets come this way, since anyone can read a command line.
std::string readSecretFile(const std::string& path);

} // namespace penstock
