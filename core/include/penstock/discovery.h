#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// How a command or a console finds the engines that run on this machine.
namespace penstock {

/// All that is needed to manage an engine.
struct RunningEngine {
    std::filesystem::path dataDir;
    std::string gateUrl;  ///< "http://127.0.0.1:8080"; empty if it has no gate.
    std::string adminUrl; ///< With loopback in place of a wildcard address.
    /// Opens the admin API until this engine stops. It is not the admin token, which may not be ours to write down.
    std::string token;
    /// With an https `adminUrl`: the file of the certificate to expect, which need not name that address.
    std::filesystem::path adminCertificate;
};

/// $XDG_DATA_HOME/penstock, or penstock-demo beside it.
std::filesystem::path defaultDataFolder(bool demo = false);

/// The engine that serves from this folder, if one does.
std::optional<RunningEngine> findRunningEngine(const std::filesystem::path& dataDir);

/// This user's, in order of their folders.
std::vector<RunningEngine> runningEngines();

} // namespace penstock
