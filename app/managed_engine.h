#pragma once

#include "app/command.h"
#include "core/client/admin_client.h"

namespace penstock {

class Engine;

/// --data-dir, and the options for a remote engine.
std::vector<Option> connectionOptions();

/// The admin API of the engine that a command's options point to. If none runs on the data folder, this runs one, with
/// no gate, for as long as it lives.
class ManagedEngine {
public:
    enum class Need { AnyEngine, RunningEngine };

    explicit ManagedEngine(const Arguments& arguments, Need need = Need::AnyEngine);
    ~ManagedEngine();

    AdminClient& api() { return *api_; }
    /// Waits for long work, with a progress bar.
    AdminReply callPatiently(AdminRequest request, const std::string& label);

private:
    AdminEndpoint locate(const Arguments& arguments, Need need);
    AdminEndpoint open(const std::filesystem::path& folder, Need need);

    std::unique_ptr<Engine> engine_;
    std::optional<AdminClient> api_;
};

} // namespace penstock
