#include <QCoreApplication>
#include <QHttpServer>

#include <penstock/engine.h>

#include <iostream>

int main(int argc, char** argv) {
    QCoreApplication application(argc, argv);
    penstock::EngineOptions options{.dataDir = "limits", .listen = "127.0.0.1:0", .admin = "127.0.0.1:0"};
    options.routes = [](QHttpServer& server) { server.route("/hello", [] { return "Hello\n"; }); };
    const penstock::Engine engine(options);
    std::cout << engine.access().gateUrl << std::endl;
    return application.exec();
}
