#pragma once

#include "ui/models/client_records.h"
#include "ui/models/listing.h"

namespace penstock::ui {

class LiveSeries;

/// Who has called in the last hour, with the colours and small charts of `series`.
class ClientList : public Listing<ClientRecord> {
public:
    ClientList(Session& session, const LiveSeries& series);

    /// Also has the engine send the clients that lead in that column.
    void sort(int column, Qt::SortOrder order) override;
};

class RefusalList : public Listing<RefusalRecord> {
public:
    explicit RefusalList(Session& session);
};

class BanList : public Listing<BanRecord> {
public:
    explicit BanList(Session& session);
};

class PenaltyList : public Listing<PenaltyRecord> {
public:
    explicit PenaltyList(Session& session);
};

/// A time, with how long ago or ahead it is beneath; `never` for a null one.
Cell timeCell(const QDateTime& time, const QDateTime& now, const QString& never = {});

} // namespace penstock::ui
