#include "core/policy/ids.h"

#include <openssl/rand.h>

#include <charconv>
#include <stdexcept>

namespace penstock {
namespace {

constexpr std::string_view simulatedPrefix = "sim:";
constexpr std::size_t idDigits = 16;

void appendId(std::string& out, std::string_view prefix, std::uint64_t value) {
    std::array<char, idDigits> digits{};
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, value >>= 4)
        *digit = "0123456789abcdef"[value & 15];
    out.append(prefix).append(digits.data(), digits.size());
}

} // namespace

std::uint64_t randomBits() {
    std::uint64_t bits = 0;
    while (bits == 0)
        if (RAND_bytes(reinterpret_cast<unsigned char*>(&bits), sizeof bits) != 1)
            throw std::runtime_error("The system's random generator failed");
    return bits;
}

std::string formatId(std::string_view prefix, std::uint64_t value) {
    std::string text;
    appendId(text, prefix, value);
    return text;
}

std::optional<std::uint64_t> parseId(std::string_view prefix, std::string_view text) {
    if (!text.starts_with(prefix) || text.size() != prefix.size() + idDigits)
        return std::nullopt;
    std::uint64_t value = 0;
    const auto* end = text.data() + text.size();
    return std::from_chars(text.data() + prefix.size(), end, value, 16).ptr == end ? std::optional(value)
                                                                                   : std::nullopt;
}

std::optional<ClientId> ClientId::parse(std::string_view text) {
    const bool simulated = text.starts_with(simulatedPrefix);
    if (simulated)
        text.remove_prefix(simulatedPrefix.size());
    if (const auto account = AccountId::parse(text))
        return ClientId{*account, simulated};
    if (const auto network = Network::parse(text))
        return ClientId{*network, simulated};
    return std::nullopt;
}

std::string ClientId::text() const {
    std::string text;
    appendTo(text);
    return text;
}

void ClientId::appendTo(std::string& out) const {
    if (simulated)
        out += simulatedPrefix;
    if (const auto* id = account())
        appendId(out, AccountKind::prefix, id->value);
    else
        out += network()->text();
}

} // namespace penstock
