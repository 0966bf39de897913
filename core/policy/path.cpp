#include "core/policy/path.h"

#include "core/policy/text.h"

#include <algorithm>
#include <charconv>

namespace penstock {
namespace {

/// The ways in which backends differ. A reading is any combination of them.
enum Quirk : unsigned {
    ResolvesDots = 1 << 0,
    ResolvesEscapedDots = 1 << 1,
    MergesSlashesFirst = 1 << 2,
    DropsParameters = 1 << 3,
    SplitsAtBackslash = 1 << 4,
    DecodesFirst = 1 << 5, ///< %2F, %5C and %3B act as the characters themselves.
};

struct PathByte {
    char value;
    bool escaped;
};

PathByte takeEscape(std::string_view& path) {
    unsigned char decoded = 0;
    const bool valid =
        path.size() >= 3 && std::from_chars(&path[1], path.data() + 3, decoded, 16).ptr == path.data() + 3;
    path.remove_prefix(valid ? 3 : 1);
    return {valid ? lowerCase(static_cast<char>(decoded)) : '%', valid};
}

[[gnu::always_inline]] inline PathByte takeByte(std::string_view& path) {
    const char first = path.front();
    if (first == '%') [[unlikely]]
        return takeEscape(path);
    path.remove_prefix(1);
    return {lowerCase(first), false};
}

/// The quirks that could change how this path is read.
unsigned quirksAtStake(std::string_view path) {
    unsigned quirks = 0;
    for (char previous = '/'; !path.empty();) {
        const auto byte = takeByte(path);
        if (byte.value == '.' && (previous == '/' || previous == '\\')) {
            auto rest = path;
            char next = rest.empty() ? '/' : takeByte(rest).value;
            if (next == '.')
                next = rest.empty() ? '/' : takeByte(rest).value;
            if (next == '/' || next == '\\' || next == ';')
                quirks |= ResolvesDots | ResolvesEscapedDots | MergesSlashesFirst;
        } else if (byte.value == ';' || byte.value == '\\' || byte.value == '/') {
            quirks |= byte.value == ';' ? DropsParameters : byte.value == '\\' ? SplitsAtBackslash : 0U;
            quirks |= byte.escaped ? DecodesFirst : 0U;
        }
        previous = byte.value;
    }
    return quirks;
}

struct Segment {
    std::string text;
    bool hasEscape = false;
};

Segment takeSegment(std::string_view& path, unsigned quirks) {
    Segment segment;
    for (bool inParameters = false; !path.empty();) {
        const auto byte = takeByte(path);
        const bool acts = !byte.escaped || quirks & DecodesFirst;
        if (acts && (byte.value == '/' || (byte.value == '\\' && quirks & SplitsAtBackslash)))
            break;
        inParameters |= acts && byte.value == ';' && quirks & DropsParameters;
        if (inParameters)
            continue;
        if (byte.value == '/')
            segment.text += "%2f";
        else
            segment.text += byte.value;
        segment.hasEscape |= byte.escaped;
    }
    return segment;
}

std::string readWith(std::string_view path, unsigned quirks) {
    std::vector<std::string> segments;
    while (!path.empty()) {
        auto segment = takeSegment(path, quirks);
        const bool resolves = quirks & ResolvesDots && (!segment.hasEscape || quirks & ResolvesEscapedDots);
        if (resolves && segment.text == "..") {
            if (!segments.empty())
                segments.pop_back();
        } else if (!(resolves && segment.text == ".") && !(segment.text.empty() && quirks & MergesSlashesFirst)) {
            segments.push_back(std::move(segment.text));
        }
    }
    std::string reading;
    for (const auto& segment : segments)
        if (!segment.empty())
            reading.append("/").append(segment);
    return reading;
}

} // namespace

std::string_view targetPath(std::string_view target) {
    target = target.substr(0, std::find_if(target.begin(), target.end(), [](char c) { return c == '?' || c == '#'; }) -
                                  target.begin());
    if (target.starts_with('/'))
        return target;
    const auto scheme = target.find("://");
    if (scheme == std::string_view::npos || target.find('/') < scheme)
        return target;
    const auto path = target.find_first_of("/\\", scheme + 3);
    return path == std::string_view::npos ? "/" : target.substr(path);
}

bool isAmbiguous(std::string_view path) {
    const auto isSuspect = [](char c) { return c == '.' || c == '%' || c == ';' || c == '\\'; };
    return std::any_of(path.begin(), path.end(), isSuspect) && quirksAtStake(path) != 0;
}

void normalisePath(std::string_view path, std::string& out) {
    out.resize(path.size() + 1);
    char* end = out.data();
    for (bool slashDue = true; !path.empty();) {
        const char byte = takeByte(path).value;
        if (byte != '/' && slashDue)
            *end++ = '/';
        slashDue = byte == '/';
        if (!slashDue)
            *end++ = byte;
    }
    out.resize(end - out.data());
}

std::vector<std::string> pathReadings(std::string_view path) {
    std::vector<std::string> readings;
    const unsigned atStake = quirksAtStake(path);
    for (unsigned quirks = atStake;; quirks = (quirks - 1) & atStake) { // each subset
        const bool distinct = quirks & ResolvesDots || !(quirks & (ResolvesEscapedDots | MergesSlashesFirst));
        if (distinct) {
            auto reading = readWith(path, quirks);
            if (std::find(readings.begin(), readings.end(), reading) == readings.end())
                readings.push_back(std::move(reading));
        }
        if (quirks == 0)
            return readings;
    }
}

std::vector<std::string_view> pathSegments(std::string_view normalised) {
    std::vector<std::string_view> segments;
    while (!normalised.empty())
        segments.push_back(takeFirstSegment(normalised));
    return segments;
}

} // namespace penstock
