// Has a race and a leak on purpose, to show that the sanitizers, set up as they are for the tests, still find one.
#include <QThread>

#include <memory>
#include <string>

int main() {
    std::string shared(100, ' ');
    const auto write = [&] { shared.assign(100, 'x'); };
    const std::unique_ptr<QThread> thread(QThread::create(write));
    thread->start();
    QThread::msleep(100);
    write();
    thread->wait();
    for (int count = 0; count < 10; ++count)
        new std::string(shared);
}
