#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstring>
#include <string>
#include <string_view>

namespace penstock {

/// A number's digits, for append().
class Digits {
public:
    template <std::integral Number>
    explicit Digits(Number number, int base = 10) {
        size_ = std::to_chars(text_.begin(), text_.end(), number, base).ptr - text_.begin();
    }

    operator std::string_view() const { return {text_.data(), size_}; }

private:
    std::array<char, 20> text_;
    std::size_t size_;
};

[[gnu::always_inline]] inline char* copyPiece(char* to, std::string_view piece) {
    if (!piece.empty())
        std::memcpy(to, piece.data(), piece.size());
    return to + piece.size();
}

/// Appends the pieces with one check for room. Inlined, so that a literal's copy is a few moves.
template <class... Pieces>
[[gnu::always_inline]] inline void append(std::string& out, const Pieces&... pieces) {
    const std::size_t start = out.size();
    out.resize(start + (std::string_view(pieces).size() + ...));
    char* end = out.data() + start;
    ((end = copyPiece(end, pieces)), ...);
}

} // namespace penstock
