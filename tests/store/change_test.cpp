#include "core/policy/fault.h"
#include "core/store/change.h"
#include "tests/support/test_main.h"

namespace penstock {

class ChangeTest : public QObject {
    Q_OBJECT

    static Change everyKind() {
        const WallTime noon = *parseTime("2030-01-02T12:00:00Z") + Duration(1);
        const Account account{{~0ULL}, "Zoë \"&\" Co", "pro", {{"monthly", 9, CalendarPeriod::Month}}, 31};
        const Key key{{2},   account.id, "ci",      hashSecret("new"),          "n…w",
                      false, noon,       "a\nnote", {{hashSecret("old"), noon}}};
        return {PolicyRevision{{7, noon, "api", "Raised pro"}, defaultPolicy()},
                {account},
                {key, Key{{3}, account.id, "plain"}},
                {{{4}, *ClientId::parse("2001:db8::/32"), noon, "scraping"}, {{5}, {account.id}}},
                {{6}},
                {{7}},
                {{8}},
                {{{account.id}, "monthly"}, {*ClientId::parse("192.0.2.1")}},
                AuditEntry{"key.update", "key_2", "Changed it", {{"a", 1}}, nullptr, noon}};
    }

private slots:
    void losesNothingOnTheWay() {
        QVERIFY(parseChange(serialise(everyKind())) == everyKind());
        QVERIFY(parseChange(serialise({})) == Change());
    }

    void refusesWhatItDidNotWrite_data() {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::newRow("cut short") << "}}"
                                   << "";
        QTest::newRow("a value of another kind") << "\"enabled\":false"
                                                 << "\"enabled\":0";
        QTest::newRow("a bad id") << "acct_ffff"
                                  << "acct_gggg";
        QTest::newRow("a bad hash") << "\"hash\":\""
                                    << "\"hash\":\"AAAA";
        QTest::newRow("a bad policy") << "\"anonymous\""
                                      << "\"nobody\"";
    }

    void refusesWhatItDidNotWrite() {
        QFETCH(QString, from);
        QFETCH(QString, to);
        auto text = QString::fromStdString(serialise(everyKind()));
        QVERIFY(text.contains(from));
        QVERIFY_THROWS_EXCEPTION(InvalidInput, parseChange(text.replace(from, to).toStdString()));
    }
};

PENSTOCK_TEST(ChangeTest);

} // namespace penstock

#include "change_test.moc"
