#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace penstock {

/// One thing wrong with what a user gave.
struct Fault {
    std::string field; ///< Such as "tiers.pro.limits[0].per"; empty for the input as a whole.
    std::string message;
    int line = 0; ///< From 1; 0 if the input has no lines.

    /// "FILE:LINE: FIELD: MESSAGE", less the parts that it lacks.
    std::string text(std::string_view file = {}) const;
};

/// Bad input, with every fault in it. what() has a line for each.
class InvalidInput : public std::runtime_error {
public:
    explicit InvalidInput(std::vector<Fault> faults, std::string_view file = {});
    InvalidInput(std::string field, std::string message);

    const std::vector<Fault>& faults() const { return faults_; }

private:
    std::vector<Fault> faults_;
};

} // namespace penstock
