#include "app/commands.h"
#include "app/serve_options.h"
#include "app/terminal.h"

#include <fmt/format.h>
#include <penstock/engine.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <future>

namespace penstock {
namespace {

sigset_t signalSet(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : numbers)
        sigaddset(&set, signal);
    return set;
}

/// A start may have to wait for the data folder. Nothing is served or unsaved until it is over, so a stop is immediate.
std::unique_ptr<Engine> startUnlessStopped(const EngineOptions& options) {
    const auto stops = signalSet({SIGINT, SIGTERM});
    const timespec noWait{};
    auto starting = std::async(std::launch::async, [&] { return std::make_unique<Engine>(options); });
    while (starting.wait_for(std::chrono::milliseconds(500)) != std::future_status::ready)
        if (sigtimedwait(&stops, nullptr, &noWait) > 0)
            std::_Exit(static_cast<int>(ExitStatus::Done));
    return starting.get();
}

ExitStatus serve(const Arguments& arguments) {
    // Blocked before any thread starts, so that all inherit the mask and only sigwait() below sees these.
    const auto handled = signalSet({SIGINT, SIGTERM, SIGHUP});
    pthread_sigmask(SIG_BLOCK, &handled, nullptr);
    std::signal(SIGPIPE, SIG_IGN);

    const auto engine = startUnlessStopped(engineOptionsOf(arguments));
    print(fmt::format("gate: {}\nadmin: {}\n", engine->access().gateUrl, engine->access().adminUrl));

    for (int signal = 0; sigwait(&handled, &signal) == 0 && signal == SIGHUP;)
        engine->reloadPolicy();
    spdlog::info("stopping");
    return engine->stop() ? ExitStatus::Done : ExitStatus::Failed;
}

} // namespace

std::vector<Command> serveCommands() {
    return {{"serve",
             "Run the gate and the admin API, with no window",
             serveOptions(),
             {"penstock serve --demo", "penstock serve --listen 0.0.0.0:8080 --upstream http://127.0.0.1:3000",
              "penstock serve --forward-auth nginx --policy /etc/penstock/policy.toml"},
             serve}};
}

} // namespace penstock
