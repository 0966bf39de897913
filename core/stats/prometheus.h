#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// A Prometheus metric. Label values must come from a bounded set, such as the policy's names; never from clients.
struct Metric {
    enum class Type { Counter, Gauge };
    struct Sample {
        double value = 0;
        std::vector<std::pair<std::string, std::string>> labels;
    };

    std::string name; ///< Whole, such as "penstock_keys". A counter's ends in "_total".
    std::string help;
    Type type = Type::Gauge;
    std::vector<Sample> samples;
};

inline constexpr const char* metricsContentType = "text/plain; version=0.0.4; charset=utf-8";
std::string formatMetrics(std::span<const Metric> metrics);

} // namespace penstock
