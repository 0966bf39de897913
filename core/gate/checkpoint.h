#pragma once

#include "core/gate/access_log.h"
#include "core/gate/gate.h"

#include <atomic>

namespace penstock {

/// The backend that a Gate's server sees: it identifies, decides and stamps, then calls the real one.
class Checkpoint final : public Backend {
public:
    Checkpoint(GateParts parts, const std::optional<std::filesystem::path>& accessLog);

    Traits traits() const override { return parts_.backend.traits(); }
    std::unique_ptr<Worker> makeWorker(EventLoop& loop) override;

    void reopenAccessLog();
    std::optional<Address> untrustedForwarder() const;

private:
    class Officer;

    void noteUntrustedForwarder(Address peer);

    GateParts parts_;
    std::optional<AccessLog> accessLog_;
    std::atomic<bool> sawForwarder_ = false;
    mutable std::mutex forwarderMutex_;
    std::optional<Address> forwarder_;
};

} // namespace penstock
