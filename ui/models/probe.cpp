#include "ui/models/probe.h"

#include "ui/models/format.h"

#include <QNetworkProxy>
#include <QNetworkReply>

namespace penstock::ui {
namespace {

constexpr qint64 mostBodyShown = 16 << 10;

Probe::Answer answerOf(QNetworkReply& reply) {
    const int status = reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
    if (status == 0)
        return {0, "No answer", sentence(reply.errorString())};
    QString text;
    for (const auto& [name, value] : reply.rawHeaderPairs())
        text += QString::fromUtf8(name + ": " + value + '\n');
    return {status,
            QString::number(status) + ' ' + reply.attribute(QNetworkRequest::HttpReasonPhraseAttribute).toString(),
            text + '\n' + QString::fromUtf8(reply.read(mostBodyShown))};
}

} // namespace

Probe::Probe() {
    // The key must go to the gate and nowhere else.
    network_.setProxy(QNetworkProxy::NoProxy);
    network_.setRedirectPolicy(QNetworkRequest::ManualRedirectPolicy);
    network_.setTransferTimeout(15'000);
}

void Probe::send(const QString& method, const QString& url, const QString& secret) {
    QNetworkRequest request{QUrl(url)};
    if (request.url().scheme() != "http" && request.url().scheme() != "https")
        return emit answered({0, "Not sent", "The URL must start with http:// or https://."});
    if (!secret.isEmpty())
        request.setRawHeader("X-API-Key", secret.simplified().toUtf8());
    QNetworkReply* reply =
        method == "HEAD" ? network_.head(request) : network_.sendCustomRequest(request, method.toUtf8());
    const auto report = [this, reply] {
        reply->disconnect(this);
        reply->deleteLater();
        emit answered(answerOf(*reply));
    };
    connect(reply, &QNetworkReply::finished, this, report);
    connect(reply, &QNetworkReply::readyRead, this, [reply, report] {
        if (reply->bytesAvailable() >= mostBodyShown)
            report();
    });
}

} // namespace penstock::ui
