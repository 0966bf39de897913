#pragma once

#include "ui/models/listing.h"

namespace penstock::ui {

struct RevisionRecord {
    QString id; ///< Its number.
    QDateTime at;
    QString source;
    QString summary;

    static RevisionRecord from(Json json);
};

class RevisionList : public Listing<RevisionRecord> {
public:
    explicit RevisionList(Session& session);
};

struct AuditRecord {
    QString id;
    QDateTime at;
    QString action;
    QString target;
    QString summary;
    boost::json::value before;
    boost::json::value after;

    static AuditRecord from(Json json);
    /// A line for each field that differs: "tier: free → pro".
    QStringList differences() const;
};

class AuditList : public Listing<AuditRecord> {
public:
    explicit AuditList(Session& session);
};

} // namespace penstock::ui
