#include "core/policy/fault.h"

#include "core/policy/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace penstock {
namespace {

std::string faultLines(const std::vector<Fault>& faults, std::string_view file, std::size_t total) {
    std::string lines;
    for (const auto& fault : faults)
        lines.append(lines.empty() ? "" : "\n").append(fault.text(file));
    if (total > faults.size())
        lines += "\nand " + counted(total - faults.size(), "more fault");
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

void FaultList::add(Fault fault) {
    ++total_;
    const auto place = std::upper_bound(listed_.begin(), listed_.end(), fault.line,
                                        [](int line, const Fault& other) { return line < other.line; });
    listed_.insert(place, std::move(fault));
    if (listed_.size() > mostListed)
        listed_.pop_back();
}

void FaultList::throwIfAny(std::string_view file) const {
    if (total_ > 0)
        throw InvalidInput(listed_, file, total_);
}

InvalidInput::InvalidInput(std::vector<Fault> faults, std::string_view file, std::size_t total)
    : std::runtime_error(faultLines(faults, file, total)), total_(std::max(total, faults.size())),
      faults_(std::move(faults)) {}

InvalidInput::InvalidInput(std::string field, std::string message)
    : InvalidInput(std::vector<Fault>{{std::move(field), std::move(message)}}) {}

} // namespace penstock
