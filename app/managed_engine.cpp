#include "app/managed_engine.h"

#include "app/serve_options.h"
#include "app/terminal.h"

#include <QTimer>

#include <fmt/format.h>
#include <penstock/engine.h>
#include <spdlog/spdlog.h>

namespace penstock {

std::vector<Option> connectionOptions() {
    const Option dataDir{.name = "--data-dir",
                         .value = "DIR",
                         .help = "Use this data folder (default: your running engine's, else ~/.local/share/penstock)",
                         .fromEnvironment = true};
    return joined({{dataDir}, connectOptions()});
}

ManagedEngine::ManagedEngine(const Arguments& arguments, Need need) {
    api_.emplace(locate(arguments, need));
}

ManagedEngine::~ManagedEngine() = default;

AdminEndpoint ManagedEngine::locate(const Arguments& arguments, Need need) {
    if (const auto remote = remoteEndpointOf(arguments)) {
        if (remote->token.empty())
            throw InvalidInput("--connect", "needs the admin token, in PENSTOCK_ADMIN_TOKEN or --token-file");
        return *remote;
    }
    if (arguments.has("--data-dir"))
        return open(arguments.text("--data-dir"), need);

    const auto engines = runningEngines();
    if (engines.size() > 1) {
        std::string choices = "several engines are running; choose one:";
        for (const auto& engine : engines)
            choices += fmt::format("\n  --data-dir {}  (gate {})", engine.dataDir.string(), engine.gateUrl);
        throw InvalidInput("", choices);
    }
    if (engines.empty()) {
        tell(fmt::format("Using the data folder {}", defaultDataFolder().string()));
        return open(defaultDataFolder(), need);
    }
    tell(fmt::format("Using the engine at {} ({})", engines.front().adminUrl, engines.front().dataDir.string()));
    return endpointOf(engines.front());
}

AdminEndpoint ManagedEngine::open(const std::filesystem::path& folder, Need need) {
    if (const auto running = findRunningEngine(folder))
        return endpointOf(*running);
    if (need == Need::RunningEngine)
        throw std::runtime_error(fmt::format("no engine is running on {}; start `penstock serve`", folder.string()));

    spdlog::set_level(spdlog::level::warn);
    try {
        engine_ = std::make_unique<Engine>(EngineOptions{.role = EngineOptions::Role::Manage, .dataDir = folder});
        return endpointOf(engine_->access());
    } catch (const StartError&) {
        // An engine may have started there in the meantime.
        if (const auto running = findRunningEngine(folder))
            return endpointOf(*running);
        throw;
    }
}

AdminReply ManagedEngine::callPatiently(AdminRequest request, const std::string& label) {
    ProgressBar bar(label);
    QTimer timer;
    QObject::connect(&timer, &QTimer::timeout, &timer, [&] { bar.pulse(); });
    timer.start(100);
    request.patience = std::chrono::minutes(15);
    return api().call(request);
}

} // namespace penstock
