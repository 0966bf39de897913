#include "tests/sizes/edges.h"

namespace penstock::test {

class ScenarioSizesTest : public QObject {
    Q_OBJECT

    static inline const std::string group = "[[clients]]\nname = 'g#'\nrate = '1/d'\n";

    static std::string oneGroup(const std::string& fields, std::string_view duration = "1s") {
        return fmt::format("duration = '{}'\n{}{}", duration, group, fields);
    }
    /// The group's last line is `before`, the measure, and `after`.
    static auto ending(const std::string& before, const std::string& after = {}) {
        return [=](std::size_t measure) { return oneGroup(before + std::to_string(measure) + after); };
    }

private slots:
    void isAcceptedAtALimitAndRefusedPastIt_data() {
        QTest::addColumn<Edge>("edge");
        addEdge("bytes", {4 << 20, [](auto n) { return paddedTo(n, oneGroup("")); }, "limit of 4,194,304 bytes"});
        addEdge("nesting", {16, [](auto n) { return "a = " + times(n, "[") + times(n, "]"); },
                            "is nested more than 16 deep", "unknown field"});
        addEdge("days", {400, [](auto n) { return oneGroup("", fmt::format("{}d", n)); }, "to 400d"});
        addEdge("groups", {100, [](auto n) { return "duration = '1s'\n" + times(n, group); }, "1 to 100 groups"});
        addEdge("clients",
                {.limit = 100'000,
                 .make = [](auto n) { return oneGroup(fmt::format("count = {}\n", n - 1)) + times(1, group); },
                 .refusal = "has 100,001 clients; the most is 100,000",
                 .onlyPast = !isReleaseBuild});
        addEdge("kinds of request",
                {1000, [](auto n) { return oneGroup("requests = [" + times(n, "{},") + "]"); }, "1 to 1,000 requests"});
        addEdge("path", {8000, [](auto n) { return oneGroup("path = '" + paddedTo(n, "/", 'a') + "'"); },
                         "longer than 8,000 bytes"});
        addEdge("hold", {50, ending("behaviour = 'holds-connections'\nhold = '", "s'"), "to 50s"});
        addEdge("retries", {100, ending("behaviour = 'retry-storm'\nretries = ", ""), "from 1 to 100"});
        addEdge("addresses", {10'000'000, ending("behaviour = 'rotates-addresses'\naddresses = "), "to 10,000,000"});

        const auto tooManyRequests = [](const char* name, std::size_t limit, const auto& make) {
            addEdge(name, {.limit = limit, .make = make, .refusal = "the most is 20,000,000,000", .onlyPast = true});
        };
        tooManyRequests("requests", 20'000, [](auto n) {
            return fmt::format("duration = '{}s'\nclients = [{{ name = 'a', rate = '1000000/s' }}]", n);
        });
        tooManyRequests("requests in one burst", 20'000, ending("shape = 'bursts'\nburst = 1000000\ncount = "));
        tooManyRequests("requests with their retries", 5000, [](auto n) {
            return fmt::format(
                "duration = '{}s'\nclients = [{{ name = 'a', rate = '1000000/s', behaviour = 'retry-storm' }}]", n);
        });
    }

    void isAcceptedAtALimitAndRefusedPastIt() { verifyEdge({"simulate"}); }
};

PENSTOCK_TEST(ScenarioSizesTest);

} // namespace penstock::test

#include "scenarios_test.moc"
