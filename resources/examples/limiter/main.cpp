#include <penstock/rate_limiter.h>

#include <iostream>

int main() {
    penstock::RateLimiter limiter(R"(tiers.anonymous.limits = [{ requests = 2, per = "1h" }])");
    for (int i = 0; i < 3; ++i) {
        const auto answer = limiter.check({.address = "192.0.2.1"});
        std::cout << answer.status << ", " << answer.quota->remaining << " left\n";
    }
}
