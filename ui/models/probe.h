#pragma once

#include <QNetworkAccessManager>

namespace penstock::ui {

/// Sends one real request to the gate, as a client would.
class Probe : public QObject {
    Q_OBJECT
public:
    struct Answer {
        int status = 0;   ///< 0 if none came.
        QString headline; ///< "429 Too Many Requests", or why none came.
        QString text;     ///< The headers, and the start of the body.
    };

    Probe();

    /// With an empty secret it sends no key.
    void send(const QString& method, const QString& url, const QString& secret);

signals:
    void answered(const Answer& answer);

private:
    QNetworkAccessManager network_;
};

} // namespace penstock::ui
