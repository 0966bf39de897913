#include "tests/cluster/nodes.h"

using namespace std::literals;

namespace penstock::test {

class JoiningTest : public QObject {
    Q_OBJECT

private slots:
    void goingFromOneNodeToSeveralKeepsEverything() {
        const RedisProcess redis;
        TestNode first("");
        const auto key = monthlyKey({&first}, 100);
        QCOMPARE(first.admitted(30, key.secret), 30);

        // The empty one is there first, which must not make its policy the group's.
        TestNode second(redis.patientUrl());
        first.restart(redis.patientUrl());
        QVERIFY(second.comesToKnow(key));
        QVERIFY(eventually([&] { return second.left(key) == "70"; }));
        QCOMPARE(second.admitted(80, key.secret), 70);
        QCOMPARE(textAt(second.get("/v1/usage"), "/totals/admitted"), "100");
        QCOMPARE(first.status("/notices"), "[]");
        QCOMPARE(first.status("/policy/revision"), second.status("/policy/revision"));

        second.restart("");
        QCOMPARE(second.left(key), "0");
    }

    void aNewcomersOwnDataIsAddedOrKeptAndItIsTold() {
        const RedisProcess redis;
        TestNode member(redis.patientUrl());
        member.setTier("free", 5);
        const auto membersKey = member.createKey("Member", "free");
        TestNode newcomer("");
        newcomer.setTier("free", 7);
        newcomer.setTier("gold", 9);
        const auto ownKey = newcomer.createKey("Newcomer", "gold");

        newcomer.restart(redis.patientUrl());
        for (TestNode* node : {&member, &newcomer}) {
            QVERIFY(node->comesToKnow(ownKey));
            QCOMPARE(node->ping(ownKey.secret).limit(), 9);
            QCOMPARE(node->ping(membersKey.secret).limit(), 5);
            QVERIFY(textAt(node->get("/v1/audit"), "/items/0/after").find("replaced this node's") != std::string::npos);
        }
        QVERIFY(newcomer.hasNotice("JOINED_WITH_CONFLICTS"));
        QVERIFY(newcomer.hasNotice("revision 3"));
        QCOMPARE(QDir(newcomer.dataDir()).entryList({"records-before-joining-*.db"}).size(), 1);
        newcomer.call("POST", "/v1/policy/rollback", R"({"revision": 3})");
        QVERIFY(eventually([&] { return member.ping(membersKey.secret).limit() == 7; }));
    }

    void aNodeThatWasAwayCatchesUpAndRevivesNothing_data() {
        QTest::addColumn<bool>("fillsRedisFirst");
        QTest::newRow("Redis kept its data") << false;
        QTest::newRow("it finds Redis empty") << true;
    }
    void aNodeThatWasAwayCatchesUpAndRevivesNothing() {
        QFETCH(bool, fillsRedisFirst);
        const RedisProcess redis;
        TestNode stays(redis.patientUrl());
        TestNode leaves(redis.patientUrl());
        const auto deleted = monthlyKey({&stays, &leaves}, 100);
        leaves.stop();
        stays.call("DELETE", "/v1/keys/" + deleted.id);
        const auto added = monthlyKey({&stays}, 50);
        if (fillsRedisFirst) {
            stays.stop();
            redis.call({"FLUSHALL"});
            leaves.start();
            leaves.call("PATCH", "/v1/keys/" + deleted.id, R"({"note": "edited after its deletion"})");
            stays.start();
        } else {
            leaves.start();
        }
        for (TestNode* node : {&stays, &leaves}) {
            QVERIFY(node->comesToKnow(added));
            QCOMPARE(node->ping(added.secret).limit(), 50);
            QCOMPARE(node->quota(deleted, "/tier"), "anonymous");
        }
    }

    void editsOfAStoppedFolderAreBroughtAlong() {
        const RedisProcess redis;
        TestNode a(redis.patientUrl());
        TestNode b(redis.patientUrl());
        const auto deleted = monthlyKey({&a, &b}, 100);
        b.restart("");
        b.call("DELETE", "/v1/keys/" + deleted.id);
        const auto added = monthlyKey({&b}, 50);
        b.restart(redis.patientUrl());
        QVERIFY(a.comesToKnow(added) && a.comesToForget(deleted));
        QCOMPARE(a.ping(added.secret).limit(), 50);
        QVERIFY(!b.hasNotice("JOINED_WITH_CONFLICTS"));
    }

    void aNodeStartsWhileRedisIsAwayAndJoinsLater() {
        RedisProcess redis;
        redis.kill();
        TestNode node(redis.patientUrl());
        QVERIFY(node.hasNotice("STORE_AWAY"));
        QCOMPARE(node.admitted(25), 20);
        QCOMPARE(node.send("POST", "/v1/keys", R"({"name": "a", "tier": "pro"})").status, 503);
        QCOMPARE(node.status("/keys"), "0");
        redis.start();
        QVERIFY(node.storeBecomes("healthy"));
        QCOMPARE(TestNode(redis.patientUrl()).admitted(1), 0);
    }

    void aCopiedFolderBecomesANodeOfItsOwn() {
        const RedisProcess redis;
        TestNode original(redis.patientUrl());
        TestNode copy("");
        original.stop();
        copy.stop();
        std::filesystem::copy(original.dataDir() / "records.db", copy.dataDir() / "records.db",
                              std::filesystem::copy_options::overwrite_existing);
        original.start();
        copy.restart(redis.patientUrl());
        QVERIFY(
            eventually([&] { return original.status("/cluster/nodes/0/id") != copy.status("/cluster/nodes/0/id"); }));
    }
};

PENSTOCK_TEST(JoiningTest);

} // namespace penstock::test

#include "joining_test.moc"
