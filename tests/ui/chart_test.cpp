#include "tests/ui/console.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/plot_view.h"
#include "ui/widgets/theme.h"

#include <QLineSeries>
#include <QTextDocumentFragment>
#include <QToolTip>
#include <QValueAxis>

namespace penstock::test {

class ChartTest : public QObject {
    Q_OBJECT

    struct Shown {
        Shown() {
            ui::applyTheme(ui::Scheme::Light);
            chart.resize(600, 300);
            chart.show();
            chart.activateWindow();
            waitUntil("the window", [this] { return chart.isActiveWindow(); });
            ui::Plot plot{.span = {0, 3599}, .scale = ui::TimeScale::Elapsed};
            plot.traces = {{"a", "<b>x</b> R&D &lt;", ui::Hue{0}}, {"b", "other", ui::Hue{1}}};
            for (int second = 0; second < 3600; ++second) {
                plot.traces[0].points.append({double(second), 7});
                plot.traces[1].points.append({double(second), 9});
            }
            chart.setPlot(plot);
        }

        ui::Span span() const {
            const auto* axis = static_cast<QValueAxis*>(view.chart()->axes(Qt::Horizontal).first());
            return {axis->min(), axis->max()};
        }

        ui::Chart chart{"Requests", "a second"};
        ui::PlotView& view = *chart.findChild<ui::PlotView*>();
        ui::Legend& legend = *chart.findChild<ui::Legend*>();
    };

private slots:
    void itDrawsAtMostAPointAPixel() {
        const Shown shown;
        const int points = static_cast<QLineSeries*>(shown.view.chart()->series().first())->count();
        QVERIFY(points > 100 && points <= shown.view.width());
    }

    void hoverListsEachValueUnderItsNameAsTyped() {
        const Shown shown;
        QMouseEvent move(QEvent::MouseMove, QPointF(300, 100), QPointF(300, 100), Qt::NoButton, {}, {});
        QApplication::sendEvent(shown.view.viewport(), &move);
        QHelpEvent rest(QEvent::ToolTip, {300, 100}, {300, 100});
        QApplication::sendEvent(shown.view.viewport(), &rest);
        QVERIFY(!QTest::qWaitFor([] { return !QToolTip::isVisible(); }, 600));
        const QString listed = QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().simplified();
        QVERIFY2(listed.contains("<b>x</b> R&D &lt; 7") && listed.contains("other 9"), qPrintable(listed));
    }

    void aClickInTheLegendIsolatesATrace() {
        const Shown shown;
        for (const int drawn : {1, 2}) {
            QTest::mouseClick(&shown.legend, Qt::LeftButton, {}, shown.legend.placeOf("b").center());
            QCOMPARE(shown.view.chart()->series().size(), drawn);
        }
    }

    void aDragZoomsLinkedChartsAndADoubleClickUndoesIt() {
        Shown first;
        Shown second;
        ui::Chart::link({&first.chart, &second.chart});
        QTest::mousePress(first.view.viewport(), Qt::LeftButton, {}, {200, 100});
        QTest::mouseRelease(first.view.viewport(), Qt::LeftButton, {}, {300, 100});
        QVERIFY(first.span().length() < 1000);
        QVERIFY(second.span() == first.span());
        QTest::mouseDClick(second.view.viewport(), Qt::LeftButton);
        QCOMPARE(first.span().length(), 3599);
    }

    void aPressOnNothingIsHarmless() {
        const Shown shown;
        QTest::mouseClick(shown.view.viewport(), Qt::LeftButton, {}, {1, 1});
        QCOMPARE(shown.span().length(), 3599);
    }
};

PENSTOCK_TEST_IN(QApplication, ChartTest);

} // namespace penstock::test

#include "chart_test.moc"
