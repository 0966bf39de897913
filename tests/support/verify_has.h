#pragma once

#include <QTest>

#include <string>

/// Fails the test, and shows the whole text, unless `part` is in it.
#define VERIFY_HAS(text, part)                                                                                         \
    do {                                                                                                               \
        const std::string whole = (text);                                                                              \
        QVERIFY2(whole.find(part) != std::string::npos, whole.c_str());                                                \
    } while (false)
