#include "tests/e2e/program.h"
#include "tests/support/test_main.h"

#include <QDir>

#include <sys/resource.h>

#include <csignal>
#include <functional>

namespace penstock::test {

/// No key is left with a secret that nobody has.
class ImportSecretsTest : public QObject {
    Q_OBJECT

    static constexpr rlimit tinyFiles{16, 16};

    static void allowOnlyTinyFiles() { setrlimit(RLIMIT_FSIZE, &tinyFiles); }

    static Words importCommand(const User& user) {
        return {"keys", "import", user.write("k.csv", "name,tier,secret\nnew,free,\nold,pro,old-secret-0123456789\n")};
    }

    static std::size_t keyCount(const User& user) { return user.json({"keys", "list"}).at("items").as_array().size(); }

    static bool keepsASeed(const User& user) {
        return !QDir(user.path(".local/share/penstock-imports").c_str()).entryList({QString(64, '?')}).isEmpty();
    }

    /// Calls `meanwhile` with an import that has made its file and waits for the engine. Returns its exit status.
    static int importDisturbed(const User& user, const Served& engine, const std::function<void(pid_t)>& meanwhile) {
        const auto import = user.prepare(importCommand(user));
        engine.signal(SIGSTOP);
        import->start();
        const bool waiting = QTest::qWaitFor([&] { return keepsASeed(user); }, 60'000);
        if (waiting)
            meanwhile(static_cast<pid_t>(import->processId()));
        engine.signal(SIGCONT);
        import->waitForFinished(60'000);
        return waiting && import->exitStatus() == QProcess::NormalExit ? import->exitCode() : -1;
    }

    static bool savedSecretWorks(const User& user, const Served& engine) {
        const auto saved = QByteArray::fromStdString(user.read("k-secrets.csv"));
        const auto answer = engine.get(saved.trimmed().split(',').last().toStdString());
        return saved.endsWith('\n') && answer.find("X-RateLimit-Limit: 100\r\n") != std::string::npos;
    }

private slots:
    void withNoRoomNothingIsImported() {
        const User user;
        const auto engine = user.serve();
        const auto import = user.prepare(importCommand(user));
        import->setChildProcessModifier(allowOnlyTinyFiles);
        import->start();
        QVERIFY(import->waitForFinished(60'000));
        QCOMPARE(import->exitCode(), 1);
        VERIFY_HAS(import->readAllStandardError().toStdString(), "Nothing was imported");
        QCOMPARE(keyCount(user), 0U);
        QVERIFY(!exists(user.path("k-secrets.csv")));
    }

    void secretsThatCouldNotBeSavedComeWithTheNextImport() {
        const User user;
        const auto engine = user.serve();
        QCOMPARE(importDisturbed(user, engine, [](pid_t id) { prlimit(id, RLIMIT_FSIZE, &tinyFiles, nullptr); }), 1);
        QCOMPARE(keyCount(user), 2U);
        user.ok(importCommand(user));
        QVERIFY(savedSecretWorks(user, engine));
        QVERIFY(!keepsASeed(user));
    }

    void anInterruptionWaitsForTheSecrets() {
        const User user;
        const auto engine = user.serve();
        QCOMPARE(importDisturbed(user, engine, [](pid_t id) { kill(id, SIGINT); }), 0);
        QVERIFY(savedSecretWorks(user, engine));
    }
};

PENSTOCK_TEST(ImportSecretsTest);

} // namespace penstock::test

#include "import_secrets_test.moc"
