#pragma once

#include "ui/models/ledger.h"
#include "ui/pages/page.h"

namespace penstock::ui {

class Chart;
class Table;

class UsagePage : public Page {
    Q_OBJECT
public:
    explicit UsagePage(Workspace& workspace);

private:
    QWidget* tables();
    QPushButton* exportButton();
    void choosePeriod(int period);
    void chooseDays();
    void setDays(Days days);
    void showPlot();
    void showTotals();

    Ledger* ledger_;
    QuotaList* quotas_;
    QLabel* days_;
    Chart* chart_;
    Table* accounts_ = nullptr;
    QList<Tile*> tiles_;
};

} // namespace penstock::ui
