#pragma once

#include <csignal>
#include <initializer_list>

namespace penstock {

inline sigset_t signalSet(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : numbers)
        sigaddset(&set, signal);
    return set;
}

/// Blocks the signals that stop or reload an engine, and returns them for the caller to wait on. Call it before any
/// thread starts, so that all inherit the mask.
inline sigset_t takeOverEngineSignals() {
    const auto taken = signalSet({SIGINT, SIGTERM, SIGHUP});
    pthread_sigmask(SIG_BLOCK, &taken, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
    return taken;
}

} // namespace penstock
