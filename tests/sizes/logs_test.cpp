#include "tests/sizes/edges.h"

#include <zlib.h>

namespace penstock::test {

/// A log has no limit on its size. What is too long or deep is one line, and is skipped and reported.
class LogSizesTest : public QObject {
    Q_OBJECT

    static inline const std::string line = "192.0.2.1 - - [10/Oct/2030:13:55:36 +0000] \"GET / HTTP/1.1\" 200 1\n";
    static constexpr rlim_t megabytes = 64;

    static std::string gzipped(const User& user, const std::string& text) {
        auto* file = gzopen(user.path("piece").c_str(), "wb");
        gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
        gzclose(file);
        return user.read("piece");
    }

    static std::string requestsAndSkipped(const User& user, const std::string& log) {
        const auto result = user.json({"replay", user.write("log", log)});
        return fmt::format("{} and {}", result.at("requests").as_int64(), result.at("skipped").as_int64());
    }

private slots:
    void onlyTheFirstMebibyteOfALineIsRead() {
        const CappedUser user(megabytes);
        const auto lineOf = [](std::size_t bytes) {
            const std::string start = R"({"ts":1700000000,"request":{"remote_ip":"10.0.0.1","method":"GET","uri":"/"})";
            return paddedTo(bytes - 1, start) + "}\n";
        };
        QCOMPARE(requestsAndSkipped(user, lineOf(1 << 20) + line), "2 and 0");
        QCOMPARE(requestsAndSkipped(user, lineOf((1 << 20) + 1) + line), "1 and 1");
    }

    void aLineOfNothingButNestingIsSkipped() {
        const CappedUser user(megabytes);
        QCOMPARE(requestsAndSkipped(user, times(200'000, R"({"a":)") + "\n" + times(200'000, "::1 [") + "\n" + line),
                 "1 and 2");
    }

    void aGzipBombTakesNoMemory() {
        const CappedUser user(megabytes);
        const auto piece = gzipped(user, std::string(4 << 20, 'a'));
        std::string bomb;
        for (int count = 0; count < (isReleaseBuild ? 128 : 4); ++count)
            bomb += piece;
        const auto refused = user.run({"replay", user.write("bomb.gz", bomb)});
        VERIFY_HAS(refused.err, "bomb.gz: has no access log line");
        QCOMPARE(refused.status, 2);
        QCOMPARE(requestsAndSkipped(user, bomb + gzipped(user, "\n" + line)), "1 and 1");
    }
};

PENSTOCK_TEST(LogSizesTest);

} // namespace penstock::test

#include "logs_test.moc"
