#include "core/policy/fault.h"

#include "core/policy/text.h"

#include <fmt/format.h>

namespace penstock {
namespace {

std::string faultLines(const std::vector<Fault>& faults, std::string_view file) {
    std::string lines;
    for (const auto& fault : faults)
        lines.append(lines.empty() ? "" : "\n").append(fault.text(file));
    return lines;
}

} // namespace

std::string Fault::text(std::string_view file) const {
    std::string place = printable(file);
    if (line > 0)
        place += fmt::format("{}{}", file.empty() ? "line " : ":", line);
    if (!field.empty())
        place.append(place.empty() ? "" : ": ").append(printable(field));
    return place.empty() ? message : place + ": " + message;
}

InvalidInput::InvalidInput(std::vector<Fault> faults, std::string_view file)
    : std::runtime_error(faultLines(faults, file)), faults_(std::move(faults)) {}

InvalidInput::InvalidInput(std::string field, std::string message)
    : InvalidInput(std::vector<Fault>{{std::move(field), std::move(message)}}) {}

} // namespace penstock
