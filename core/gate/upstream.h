#pragma once

#include "core/gate/dialer.h"
#include "core/gate/reverse_proxy.h"

#include <atomic>

namespace penstock {

/// The server behind the reverse proxy: how to reach it, and how to word a request to it. For any thread.
class Upstream {
public:
    explicit Upstream(const ProxyOptions& options);

    const ProxyOptions& options() const { return options_; }
    Dialer& dialer() { return *dialer_; }
    /// Whether the target stays under the base path, however the upstream reads its dot segments.
    bool covers(std::string_view target) const;
    /// Whether it has a body that a server may well ignore, and then run as a request that the gate never saw. Such a
    /// request is the last on its connection.
    static bool hasUnusualBody(const RequestHead& head);
    void appendHead(Bytes& out, Exchange& exchange) const;
    /// Logs why a request failed, unless another did just before.
    void complain(std::string_view why, Instant now);

private:
    const ProxyOptions options_;
    std::string authority_;
    std::string basePath_;
    bool isSecure_ = false;
    std::optional<Dialer> dialer_;
    std::atomic<Instant> quietUntil_{};
};

} // namespace penstock
