#include "tests/sizes/edges.h"

namespace penstock::test {

class PolicySizesTest : public QObject {
    Q_OBJECT

    static inline const std::string minimal = "tiers = { anonymous = { limits = [] } }\n";
    static constexpr std::size_t largestFile = 4 << 20;

    static std::string withList(std::string_view name, const std::string& items) {
        return fmt::format("{}{} = [{}]\n", minimal, name, items);
    }
    static std::string withTier(const std::string& fields) { return "[tiers.anonymous]\n" + fields; }

private slots:
    void isAcceptedAtALimitAndRefusedPastIt_data() {
        QTest::addColumn<Edge>("edge");
        addEdge("bytes", {largestFile, [](auto n) { return paddedTo(n, minimal); }, "limit of 4,194,304 bytes"});
        addEdge("tiers",
                {1000, [](auto n) { return withTier("limits = []\n") + times(n - 1, "[tiers.t#]\nlimits = []\n"); },
                 "has 1,001 tiers; the most is 1,000"});
        addEdge("routes", {.limit = 10'000,
                           .make = [](auto n) { return minimal + times(n, "[[routes]]\npath = '/v1/*/#/**'\n"); },
                           .refusal = "routes: has 10,001 entries; the most is 10,000",
                           .onlyPast = !isReleaseBuild});
        addEdge("networks", {.limit = 50'000,
                             .make =
                                 [](auto n) {
                                     auto text = minimal;
                                     for (std::size_t i = 0; i < n; ++i)
                                         text +=
                                             fmt::format("[[networks]]\nrange = '{:x}::/16'\ntier = 'anonymous'\n", i);
                                     return text;
                                 },
                             .refusal = "networks: has 50,001 entries; the most is 50,000",
                             .large = true});
        addEdge("proxies", {50'000, [](auto n) { return withList("trusted_proxies", times(n, "'::1',")); },
                            "trusted_proxies: has 50,001 entries; the most is 50,000"});
        addEdge("origins", {10'000, [](auto n) { return withList("cors_origins", times(n, "'https://a#.test',")); },
                            "cors_origins: has 10,001 entries; the most is 10,000"});
        addEdge("limits",
                {16,
                 [](auto n) { return withTier("limits = [" + times(n, "{name='l#', requests=1, per='1s'},") + "]"); },
                 "limits: has 17 entries; the most is 16"});
        addEdge("steps", {16,
                          [](auto n) {
                              return withTier("limits = [{requests=1, per='1s'}]\npenalty = {after=1, steps=[" +
                                              times(n, "{percent=0, for='1m'},") + "]}");
                          },
                          "steps: has 17 entries; the most is 16"});
        addEdge("pattern", {1024, [](auto n) { return withList("routes", "{path='" + paddedTo(n, "/", 'a') + "'}"); },
                            "is longer than 1,024 bytes"});
        addEdge("name", {64, [](auto n) { return withTier("limits = []\n[tiers." + times(n, "a") + "]\nlimits = []"); },
                         "use up to 64"});
        addEdge("nested lists", {16, [](auto n) { return "a = " + times(n, "[") + times(n, "]"); },
                                 "is nested more than 16 deep", "unknown field"});
        addEdge("nested tables", {16, [](auto n) { return times(n - 1, "a = {") + "a = 1" + times(n - 1, "}"); },
                                  "is nested more than 16 deep", "unknown field"});
        addEdge("dots", {16, [](auto n) { return times(n, "a.") + "a = 1"; }, "more than 16 dots", "16 deep"});
        addEdge("dotted tables",
                {.limit = 100'000,
                 .make = [](auto n) { return times(n / 2, "t#.a = 1\nt#.b = 1\n") + times(n % 2, "u.a = 1"); },
                 .refusal = "more than 100,000 headings and dots",
                 .otherwise = "unknown field",
                 .onlyPast = !isReleaseBuild});
        addEdge("values",
                {.limit = 400'000,
                 .make = [](auto n) { return withTier("limits = [ # [,\n" + times(n - 3, "{},\n") + "{a='=,'}]"); },
                 .refusal = "there are more than 400,000 values",
                 .otherwise = "the most is 16",
                 .onlyPast = !isReleaseBuild});
        addEdge("headings", {.limit = 100'000,
                             .make = [](auto n) { return times(n / 2, " [[t#]]\n") + times(n - n / 2, "[[last]]\n"); },
                             .refusal = "more than 100,000 headings and dots",
                             .otherwise = "unknown field",
                             .onlyPast = !isReleaseBuild});
    }

    void isAcceptedAtALimitAndRefusedPastIt() { verifyEdge({"policy", "check"}); }

    void aWholeFileOfOneThingIsRefused_data() {
        QTest::addColumn<QString>("start");
        QTest::addColumn<QString>("repeated");
        QTest::addColumn<QString>("end");
        QTest::addColumn<QString>("cause");
        const auto row = [](const QString& start, const char* repeated, const QString& end, const QString& cause) {
            QTest::newRow(repeated) << start << QString(repeated) << end << cause;
        };
        row("a = ", "[", "", "nested");
        row("a = ", "{a=", "", "nested");
        row("[", "a.", "a]", "more than 16 dots");
        for (const auto* item : {"1,", "[],", "{a=1},"})
            row("routes = [", item, "]", "more than 400,000 values");
    }

    void aWholeFileOfOneThingIsRefused() {
        QFETCH(QString, start);
        QFETCH(QString, repeated);
        QFETCH(QString, end);
        QFETCH(QString, cause);
        const CappedUser user(256);
        const auto text = start + repeated.repeated((qsizetype{largestFile} - 20) / repeated.size()) + end;
        const auto refused = user.run({"policy", "check", user.write("input", text.toStdString())});
        VERIFY_HAS(refused.err, cause.toStdString());
        QCOMPARE(refused.status, 2);
    }

    void aFileWithNoEndIsRefused() {
        VERIFY_HAS(CappedUser(64).run({"policy", "check", "/dev/zero"}).err, "limit of 4,194,304 bytes");
    }

    void theSearchForHiddenRoutesEnds() {
        if (!isReleaseBuild)
            return;
        const CappedUser user(256);
        user.write("input", minimal + times(10'000, "[[routes]]\npath = '" + times(70, "/**/a") + "/#'\n"));
        const auto checked = user.run({"policy", "check", "input"});
        QCOMPARE(checked.status, 0);
        VERIFY_HAS(checked.out + checked.err, "not checked for being hidden");
    }
};

PENSTOCK_TEST(PolicySizesTest);

} // namespace penstock::test

#include "policies_test.moc"
