#include "tests/e2e/program.h"
#include "tests/support/test_main.h"

#include <csignal>

namespace penstock::test {

class TrafficCommandsTest : public QObject {
    Q_OBJECT

    static std::string scenario(const std::string& duration, const std::string& settings) {
        return "duration = '" + duration + "'\n[[clients]]\nname = 'app'\n" + settings;
    }
    static std::string log(int requests) {
        std::string text;
        while (requests-- > 0)
            text += "192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] \"GET / HTTP/1.1\" 200 5\n";
        return text;
    }
    const std::string unlimited_ = "tiers.anonymous.limits = []";

private slots:
    void aMissedExpectationIsStatus3() {
        const User user;
        const auto file = user.write("s.toml", scenario("1m", "rate = '1/s'\nexpect = { max_limited = 0 }"));
        const auto missed = user.run({"simulate", file, "--format", "json"});
        QCOMPARE(missed.status, 3);
        QVERIFY(missed.json().at("passed") == false);
        VERIFY_HAS(missed.err, "app had 40 refused, 40 over max_limited = 0");
        VERIFY_HAS(user.ok({"simulate", file, "--policy", user.write("p.toml", unlimited_)}), "All were met");
    }

    void aReadyScenarioCanBeRunOrCopied() {
        const User user;
        VERIFY_HAS(user.ok({"simulate", "--list"}), "noisy-neighbour");
        const auto copy = user.write("mine.toml", user.ok({"simulate", "scraper", "--print"}));
        QCOMPARE(user.ok({"simulate", copy}), user.ok({"simulate", "scraper"}));
    }

    void replayComparesSuggestsAndReports() {
        const User user;
        const auto done =
            user.run({"replay", "-", "--compare", user.write("p.toml", unlimited_), "--suggest", "--report", "r.html"},
                     log(25) + "rotated\n");
        QCOMPARE(done.status, 0);
        VERIFY_HAS(done.out, "25 requests, 20 admitted, 5 refused");
        VERIFY_HAS(done.out, "1 newly let through");
        VERIFY_HAS(done.out, "requests = 25");
        VERIFY_HAS(done.err, "line 26: rotated");
        VERIFY_HAS(user.read("r.html"), "192.0.2.1");
        VERIFY_HAS(user.run({"replay", "-", "--suggest", "--format", "csv"}, log(25)).out, "anonymous,25,1m,1,1");
    }

    void badInputIsStatus2AndHarmsNoFile() {
        const User user;
        user.write("a.log", log(1));
        user.write("b.log", log(1));
        user.write("s.toml", scenario("1m", "rate = '1/s'\ntier = 'fre'"));
        for (const auto& [words, cause] : std::initializer_list<std::pair<Words, const char*>>{
                 {{"simulate", "s.toml"},
                  "s.toml:5: clients[0].tier: the policy has no tier \"fre\"; did you mean \"free\""},
                 {{"simulate", "absent"}, "--list"},
                 {{"simulate", "demo", "--live", "--policy", "s.toml"}, "the engine's own policy"},
                 {{"simulate", "demo", "--data-dir", "data"}, "only with --live"},
                 {{"replay", "a.log", "--share", "0.99"}, "write 99"},
                 {{"replay", "a.log", "--report", "a.log"}, "one of the inputs"},
                 {{"replay", "--report", "a.log", "b.log"}, "not an .html file"},
                 {{"replay", "a.log", "--report", "absent/r.html"}, "folder"}}) {
            const auto done = user.run(words);
            QCOMPARE(done.status, 2);
            VERIFY_HAS(done.err, cause);
        }
        QCOMPARE(user.read("a.log"), log(1));
    }

    void aLiveRunReachesAGateUnderTls() {
        const User user;
        QCOMPARE(QProcess::execute("openssl",
                                   {"req", "-x509", "-newkey", "ed25519", "-nodes", "-batch", "-subj", "/CN=gate.test",
                                    "-keyout", user.path("key.pem").c_str(), "-out", user.path("cert.pem").c_str()}),
                 0);
        const auto engine = user.serve({"--tls-cert", "cert.pem", "--tls-key", "key.pem"});
        const auto result = user.json({"simulate", user.write("s.toml", scenario("500ms", "rate = '60/s'")), "--live"});
        QVERIFY(result.at_pointer("/clients/0/admitted") == 20 && result.at_pointer("/clients/0/limited") == 10);
    }

    void aLiveRunEndsWithItsStarter_data() {
        QTest::addColumn<int>("signal");
        QTest::newRow("interrupted") << SIGINT;
        QTest::newRow("killed") << SIGKILL;
    }
    void aLiveRunEndsWithItsStarter() {
        QFETCH(int, signal);
        const User user;
        const auto engine = user.serve();
        const auto starter = user.prepare({"simulate", "demo", "--live"});
        starter->start();
        const auto explains = [&](std::string_view words) {
            return user.run({"explain", "runaway script"}).out.find(words) != std::string::npos;
        };
        QTRY_VERIFY_WITH_TIMEOUT(explains("is on the tier free"), 30'000);
        ::kill(static_cast<pid_t>(starter->processId()), signal);
        QVERIFY(starter->waitForFinished());
        if (signal == SIGINT) {
            QCOMPARE(starter->exitCode(), 1);
            VERIFY_HAS(starter->readAllStandardOutput().toStdString(), "runaway script");
        }
        QTRY_VERIFY_WITH_TIMEOUT(explains("was part of a run that has ended"), 30'000);
    }
};

PENSTOCK_TEST(TrafficCommandsTest);

} // namespace penstock::test

#include "traffic_test.moc"
