#pragma once

#include <QTest>

#include <string>

namespace penstock::test {

inline bool verifyHas(std::string_view text, std::string_view part, const char* statement, const char* file, int line) {
    return QTest::qVerify(text.find(part) != std::string_view::npos, statement, std::string(text).c_str(), file, line);
}

} // namespace penstock::test

/// Fails, showing the whole text, unless it has that part.
#define VERIFY_HAS(text, part)                                                                                         \
    do {                                                                                                               \
        if (!::penstock::test::verifyHas((text), (part), #text " has " #part, __FILE__, __LINE__))                     \
            return;                                                                                                    \
    } while (false)
