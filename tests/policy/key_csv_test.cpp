#include "core/policy/csv.h"
#include "core/policy/key_csv.h"
#include "tests/support/test_main.h"

#include <fmt/format.h>
#include <rapidcheck.h>

namespace penstock::test {

class KeyCsvTest : public QObject {
    Q_OBJECT

    static KeyFile read(const QByteArray& text, DateOrder dates = DateOrder::Unknown) {
        return readKeyCsv(text.toStdString(), defaultPolicy(), dates);
    }

    /// Its rows, or else its faults, a line each.
    static std::string outcome(const QByteArray& text, DateOrder dates = DateOrder::Unknown) {
        try {
            const auto file = read(text, dates);
            file.faults.throwIfAny();
            std::string rows;
            for (const auto& row : file.rows)
                rows += fmt::format("{}|{}|{}|{}\n", row.name, row.tier, row.secret,
                                    row.expiresAt ? formatTime(*row.expiresAt) : "");
            return rows;
        } catch (const InvalidInput& error) {
            return error.what();
        }
    }

private slots:
    void spreadsheetsGiveTheCleanResult_data() {
        QTest::addColumn<QByteArray>("text");
        const auto row = [](const char* name, const char* text) { QTest::newRow(name) << QByteArray(text); };
        row("clean", "name,tier,secret\n\"Acme, Ltd\",pro,s1\nZoë,free,\n");
        row("no last line end", "name,tier,secret\n\"Acme, Ltd\",pro,s1\nZoë,free");
        row("Excel", "\ufeffname;tier;secret\r\nAcme, Ltd;pro;s1\r\nZoë;free;\r\n;;\r\n");
        row("Excel's hint",
            "sep=;\r\n\"name\";\"tier\";\"secret\"\r\n\"Acme, Ltd\";\"pro\";\"s1\"\r\n\"Zoë\";\"free\";\"\"");
        row("old Mac", "name,tier,secret\r\"Acme, Ltd\",pro,s1\rZoë,free,\r");
        row("tabs", "name\ttier\tsecret\nAcme, Ltd\tpro\ts1\nZoë\tfree\t\n");
        row("title", "Keys; by name,,\n\n Name , TIER , API Key\n \"Acme, Ltd\" ,Pro\u00a0, s1\n,,\nZoë,FREE,\n");
        row("other columns", ",secret,Region,id,tier,name\n,s1,EU,17,pro,\"Acme, Ltd\"\n,,US,18,free,Zoë,,\n");
        row("two files joined", "name,tier,secret\n\"Acme, Ltd\",pro,s1\n\ufeffname,tier,secret\nZoë,free,\n");
    }

    void spreadsheetsGiveTheCleanResult() {
        QFETCH(QByteArray, text);
        QCOMPARE(outcome(text), "Acme, Ltd|pro|s1|\nZoë|free||\n");
    }

    void datesAreReadAsPeopleWriteThem_data() {
        QTest::addColumn<QByteArray>("date");
        QTest::addColumn<QByteArray>("meaning");
        const auto rows = [](const char* meaning, std::initializer_list<const char*> dates) {
            for (const auto* date : dates)
                QTest::newRow(date) << QByteArray(date) << QByteArray(meaning);
        };
        rows("2030-01-31T00:00:00Z",
             {"2030-01-31", "2030/1/31", "20300131", "31.01.2030", "31/01/2030", "1/31/30", "31-01-2030", "31-Jan-30",
              "Jan 31, 2030", "Thursday, January 31st, 2030", "31 JANUARY 2030", "1/31/2030 12:00 AM", "1896048000"});
        rows("2030-01-31T14:05:00Z",
             {"2030-01-31T14:05:00Z", "2030-01-31T15:05:00+01:00", "2030-01-31 14:05", "2030-01-31 14:05:00 UTC",
              "1/31/2030 2:05 PM", "1/31/2030 2:05:00\u202fpm", "2030-01-31 09:05:00.000 -0500"});
        rows("2030-02-01T00:00:00Z", {"01.02.2030"});
        rows("2030-03-03T00:00:00Z", {"03/03/2030"});
        rows("", {"never", "N/A"});
    }

    void datesAreReadAsPeopleWriteThem() {
        QFETCH(QByteArray, date);
        QFETCH(QByteArray, meaning);
        QCOMPARE(outcome("name;tier;Expires At\na;pro;" + date), "a|pro||" + meaning.toStdString() + "\n");
    }

    void anAmbiguousDateIsNeverGuessed() {
        const QByteArray text = "name,tier,expires_at\na,pro,01/02/2030\n";
        QVERIFY(outcome(text).starts_with("line 2: expires_at: \"01/02/2030\" is ambiguous"));
        QCOMPARE(outcome(text, DateOrder::MonthFirst), "a|pro||2030-01-02T00:00:00Z\n");
        QVERIFY(outcome(text + "b,pro,31/01/2030").starts_with("a|pro||2030-02-01"));
        QVERIFY(outcome(text + "b,pro,31/01/2030\nc,pro,01/31/2030").starts_with("line 2"));
        QVERIFY(outcome(text + "b,pro,31/01/2030", DateOrder::MonthFirst).starts_with("line 3"));
    }

    void faultsNameTheirCause_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QByteArray>("start");
        const auto row = [](const char* text, const char* start) {
            QTest::newRow(start) << QByteArray(text) << QByteArray(start);
        };
        row("", "there is no header row");
        row("name,plan\na,pro\n", "line 1: the header has no column called tier");
        row("name,tier,Name\n", "line 1: name: two columns");
        row("name,tier,secert\na,pro,x\n", "line 1: the column \"secert\" would be ignored");
        row("name,tier,Expiry date\na,pro,\n", "line 1: the column \"Expiry date\" would be ignored");
        row("name,tier,Is revoked\na,pro,yes\n", "line 1: the column \"Is revoked\" would be ignored; say which keys");
        row("name,tier,status\na,pro,off\n", "line 1: the column \"status\" would be ignored");
        row("name,tier\nZo\xeb,pro\n", "line 2: this is not UTF-8");
        row("name,tier,note\na,pro,\"open\nb,pro,\n", "line 2: a quote that opens");
        row("name,tier,note\na,pro,\"open\nb,pro,\"x\"\n", "line 2: a quoted cell");
        row("name,tier\nAcme, Ltd,pro\n", "line 2: this row has more cells");
        row("name,tier,secret\na,pro,1.23457E+15\n", "line 2: secret: a spreadsheet has rounded");
        row("name,tier,secret\na,pro,same\nb,pro,same\n", "line 3: secret: is the same as on line 2");
        row("name,tier,account\na,pro,Acme\nb,free,Acme\n", "line 3: tier: line 2 has this account on \"pro\"");
        row("name,tier,expires_at\na,pro,2030-02-30\n", "line 2: expires_at: \"2030-02-30\" is not a date");
        row("name,tier,expires_at\na,pro,30-01-31\n", "line 2: expires_at: \"30-01-31\" is not a date");
        row("name,tier,expires_at\na,pro,47514\n", "line 2: expires_at: \"47514\" is not a date");
        row("name,tier,enabled\na,pro,maybe\n", "line 2: enabled: \"maybe\"");
    }

    void faultsNameTheirCause() {
        QFETCH(QByteArray, text);
        QFETCH(QByteArray, start);
        QCOMPARE(outcome(text).substr(0, start.size()), start.toStdString());
    }

    void aFullListOfFaultsKeepsThoseOnTheFirstLines() {
        FaultList faults(2);
        for (const int line : {7, 3, 9, 3, 1})
            faults.add({"", std::to_string(faults.total()), line});
        QCOMPARE(InvalidInput(faults.listed(), {}, faults.total()).what(), "line 1: 4\nline 3: 1\nand 3 more faults");
    }

    void everyBadRowIsListedWithItsLine() {
        const auto file = read("name,tier,note\r\na,gold,\"two\r\nlines\"\r\n\r\nb,pro,5\" disk\r\n,pro,\r\n");
        QCOMPARE(InvalidInput(file.faults.listed()).what(),
                 "line 2: tier: there is no tier \"gold\"\nline 6: name: is empty");
        QCOMPARE(file.rows.size(), 1U);
        QCOMPARE(file.rows[0].line, 5);
        QCOMPARE(file.rows[0].note, "5\" disk");
    }

    void aSecretInTheWrongColumnIsNotRepeated() {
        for (const QByteArray secret : {"sk-free-abc123", "acme-7f3a9c51d2e84b60", "8412974016523378"}) {
            const auto message = outcome("name,tier,expires_at,enabled\na," + secret + "," + secret + "," + secret);
            QCOMPARE(std::count(message.begin(), message.end(), '\n'), 2);
            QVERIFY2(message.find(secret.mid(4, 8).toStdString()) == std::string::npos, message.c_str());
        }
    }

    void anExportReadsBack() {
        const Key key{.id = {5},
                      .name = "=1+1",
                      .enabled = false,
                      .expiresAt = parseTime("2030-01-31T14:05:00Z"),
                      .note = "a;\"b\"\nc"};
        auto text = keyCsvHeader();
        appendKeyCsvRow(text, key, {.name = "@Acme", .tier = "pro"}, std::nullopt);

        const auto file = read(text.c_str());
        QVERIFY(file.faults.total() == 0 && file.ignoredColumns.empty());
        const auto& row = file.rows.at(0);
        QVERIFY(row.id == key.id && !row.enabled && row.expiresAt == key.expiresAt);
        QCOMPARE(row.name + row.account + row.note, key.name + "@Acme" + key.note);
    }

    void noCellIsAFormulaAndEachReadsBack() {
        QVERIFY(rc::check([] {
            const auto cell =
                *rc::gen::container<std::string>(rc::gen::elementOf(std::string("=+-@'\",; \t\r\na"))) + "z";
            std::string text;
            appendCsvRow(text, {"first", cell});
            std::vector<std::string> cells;
            readCsv(text, ',', [&](std::span<std::string> row, int) {
                cells.insert(cells.end(), row.begin(), row.end());
                return true;
            });
            RC_ASSERT(cells.size() == 2U);
            RC_ASSERT(cells[1].find_first_of("=+-@") != 0U);
            RC_ASSERT(cell.front() == ' ' || unescapeFormula(cells[1]) == cell);
        }));
    }
};

PENSTOCK_TEST(KeyCsvTest);

} // namespace penstock::test

#include "key_csv_test.moc"
