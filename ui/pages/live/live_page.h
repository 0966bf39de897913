#pragma once

#include "ui/models/client_lists.h"
#include "ui/models/live_series.h"
#include "ui/pages/page.h"

class QStackedWidget;

namespace penstock::ui {

class Chart;
class ClientPanel;
class Table;

class LivePage : public Page {
    Q_OBJECT
public:
    explicit LivePage(Workspace& workspace);

    void showClient(const QString& client);

private:
    QWidget* welcome();
    QWidget* charts();
    QWidget* clients();
    QWidget* tiles();
    void followRange();
    void showSeries();
    void showTraffic();
    void showWelcome();
    void resizeEvent(QResizeEvent* event) override;

    LiveSeries* series_;
    ClientList* clients_;
    Segmented* range_;
    Segmented* breakdown_;
    QPushButton* pause_;
    QPushButton* start_;
    QPushButton* adjust_;
    Chart* requests_;
    Chart* limited_;
    Chart* quota_;
    QList<Tile*> tiles_;
    QWidget* tileRow_ = nullptr;
    Table* table_ = nullptr;
    QLabel* clientCount_ = nullptr;
    ClientPanel* panel_ = nullptr;
    EmptyState* welcome_ = nullptr;
    QStackedWidget* stack_;
};

} // namespace penstock::ui
