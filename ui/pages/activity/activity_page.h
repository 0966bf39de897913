#pragma once

#include "ui/models/client_lists.h"
#include "ui/models/history_lists.h"
#include "ui/pages/page.h"

namespace penstock::ui {

class Table;

class ActivityPage : public Page {
    Q_OBJECT
public:
    explicit ActivityPage(Workspace& workspace);

private:
    QWidget* refusalsPane();
    QWidget* bansPane();
    QWidget* penaltiesPane();
    QWidget* auditPane();
    template <class Record>
    Table* makeTable(const QString& name, Listing<Record>& list, const QString& emptyTitle, const QString& advice);
    /// Opens the chosen row's client on the Live page.
    template <class Record>
    QPushButton* explainButton(Table* table, Listing<Record>& list);
    void showSince(int choice);

    RefusalList* refusals_;
    BanList* bans_;
    PenaltyList* penalties_;
    AuditList* audit_;
};

} // namespace penstock::ui
