#include "core/engine/housekeeper.h"

#include "core/gate/gate.h"
#include "core/service/service.h"

#include <fmt/format.h>
#include <malloc.h>

#include <condition_variable>

namespace penstock {
namespace {

constexpr auto sweepPause = std::chrono::milliseconds(40);
constexpr unsigned sweepsPerTick = 6;
/// Half of the second that a crash may lose; the write has the other half.
constexpr auto savePause = std::chrono::milliseconds(500);
constexpr std::size_t countersWorthTrimming = 50'000;

std::jthread every(std::chrono::milliseconds pause, std::function<void(unsigned turn)> work) {
    return std::jthread([pause, work = std::move(work)](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex);
        for (unsigned turn = 0; !stop.stop_requested(); ++turn) {
            const auto next = std::chrono::steady_clock::now() + pause;
            work(turn);
            stopped.wait_until(lock, stop, next, [] { return false; });
        }
    });
}

} // namespace

Housekeeper::Housekeeper(Service& service, const Gate& gate)
    : service_(service), gate_(gate), tidying_(every(sweepPause, [this](unsigned turn) { tidy(turn); })),
      saving_(every(savePause, [this](unsigned) { save(); })) {}

void Housekeeper::tidy(unsigned turn) {
    service_.limiter().sweep(service_.now());
    if (turn % sweepsPerTick == 0) {
        service_.clock().resync();
        service_.stats().tick(service_.now());
        noticeForwarder();
    }
    if (turn % Limiter::sweepsPerRound == 0) {
        // What the table frees stays with malloc until it is asked to give it back.
        const auto counters = service_.limiter().counterCount();
        countersAtMost_ = std::max(countersAtMost_, counters);
        if (countersAtMost_ - counters >= countersWorthTrimming) {
            malloc_trim(0);
            countersAtMost_ = counters;
        }
    }
}

void Housekeeper::noticeForwarder() {
    if (const auto peer = gate_.untrustedForwarder())
        service_.notices().raise({Notice::Kind::UntrustedForwarder,
                                  fmt::format("{} sends X-Forwarded-For but is not in trusted_proxies, so all its "
                                              "clients with no key count as one. If it is your proxy, add it there.",
                                              peer->text()),
                                  service_.now().wall});
    else
        service_.notices().clear(Notice::Kind::UntrustedForwarder);
}

void Housekeeper::save() {
    try {
        service_.saveRecentUsage();
    } catch (const StorageError&) {
        // It has been reported, and the next turn tries again with nothing lost.
    }
}

} // namespace penstock
