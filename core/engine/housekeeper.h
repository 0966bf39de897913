#pragma once

#include <thread>

namespace penstock {

class Gate;
class Service;

/// Does what no request does: sweeps the limiter, follows the wall clock, gathers statistics and saves usage.
class Housekeeper {
public:
    /// Both must outlive it.
    Housekeeper(Service& service, const Gate& gate);

private:
    void tidy(unsigned turn);
    void noticeForwarder();
    void save();

    Service& service_;
    const Gate& gate_;
    std::size_t countersAtMost_ = 0;
    // Saving has its own thread, since a disk can stall for any length of time.
    std::jthread tidying_;
    std::jthread saving_;
};

} // namespace penstock
