#include "core/base/error.h"
#include "core/base/files.h"
#include "core/inspect/downloading/known_files.h"
#include "tests/support/scratch.h"
#include "tests/support/web_server.h"

#include <QCryptographicHash>
#include <QTest>

#include <atomic>
#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

std::string content() {
    std::string bytes;
    for (int i = 0; bytes.size() < 50'000; ++i)
        bytes += std::to_string(i * i) + ",";
    return bytes;
}

KnownDataset servedBy(std::vector<std::string> addresses) {
    const std::string bytes = content();
    const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString(bytes), QCryptographicHash::Sha256);
    return {
        "squares", "Squares", std::move(addresses), {{"squares.gz", std::ssize(bytes), hash.toHex().toStdString()}}};
}

std::string honest(const WebRequest& request) {
    return WebServer::serving(request, content());
}

std::string cutShort(const WebRequest& request) {
    return honest(request).substr(0, 20'000);
}

Error failureOf(const KnownDataset& dataset) {
    try {
        return {code::InvalidArgument, "It downloaded " + download(dataset)};
    } catch (const Error& error) {
        return error;
    }
}

} // namespace

class DownloadTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        m_home = std::make_unique<Scratch>();
        qputenv("HOME", m_home->folder().c_str());
        for (const char* variable : {"XDG_CACHE_HOME", "KERAS_HOME", "SHAPESCOPE_MIRROR"})
            qunsetenv(variable);
    }

    void followsRedirectsAndReportsProgress() {
        const WebServer store(honest);
        const WebServer front([&](const WebRequest&) {
            return WebServer::response("302 Found\r\nLocation: " + store.address(), "<p>Moved</p>");
        });
        const KnownDataset dataset = servedBy({front.address()});
        std::vector<std::int64_t> seen;
        const std::string path = download(dataset, [&](std::int64_t done, std::int64_t) { seen.push_back(done); });
        QCOMPARE(path, m_home->path(".cache/shapescope/squares/squares.gz"));
        QCOMPARE(readFile(path), content());
        QVERIFY(std::ranges::is_sorted(seen));
        QCOMPARE(seen.back(), dataset.size());
        QCOMPARE(dataset.findOnDisk().value_or(""), path);
    }

    void goesOnAfterCutConnections() {
        std::atomic<int> requests = 0;
        const WebServer server([&](const WebRequest& request) {
            ++requests;
            return cutShort(request);
        });
        QCOMPARE(readFile(download(servedBy({server.address()}))), content());
        QCOMPARE(requests.load(), 3);
    }

    void keepsWhatArrivedForTheNextAttempt() {
        const WebServer failing([](const WebRequest& request) {
            return request.from == 0 ? cutShort(request) : WebServer::response("503 Busy", "");
        });
        QCOMPARE(failureOf(servedBy({failing.address()})).code.name, code::FileMissing.name);
        QVERIFY(!servedBy({}).findOnDisk());
        const WebServer restOnly([](const WebRequest& request) { return request.from > 0 ? honest(request) : ""; });
        QCOMPARE(readFile(download(servedBy({restOnly.address()}))), content());
    }

    void startsAgainIfThePartIsWrongOrTheServerCannotResume() {
        const WebServer resuming(honest), plain([](const WebRequest&) { return honest({}); });
        for (const WebServer* server : {&resuming, &plain}) {
            m_home->write(".cache/shapescope/squares/squares.gz.part", "left over");
            const std::string path = download(servedBy({server->address()}));
            QCOMPARE(readFile(path), content());
            std::filesystem::remove(path);
        }
    }

    void namesTheCauseOfAFailure_data() {
        QTest::addColumn<QByteArray>("response");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* cause, const char* status, const std::string& body) {
            QTest::newRow(cause) << QByteArray::fromStdString(WebServer::response(status, body)) << cause;
        };
        row("web page", "200 OK", "\n<!DOCTYPE html><title>Sign in</title>");
        row("status 404", "404 Not Found", "<html></html>");
        row("SHA-256", "200 OK", std::string(content().size(), 'x'));
        row("more than", "200 OK", content() + "!");
        row("has only 5 of", "200 OK", "short");
    }

    void namesTheCauseOfAFailure() {
        QFETCH(QByteArray, response);
        QFETCH(QString, cause);
        const WebServer server([&](const WebRequest&) { return response.toStdString(); });
        const KnownDataset dataset = servedBy({server.address()});
        const Error error = failureOf(dataset);
        QVERIFY2(error.message.find(cause.toStdString()) != std::string::npos, error.message.c_str());
        QVERIFY(error.help.find(server.address()) != std::string::npos && error.help.ends_with(dataset.cacheFolder()));
        QVERIFY(!dataset.findOnDisk());
    }

    void triesTheNextAddress() {
        const WebServer gone([](const WebRequest&) { return WebServer::response("410 Gone", ""); }), server(honest);
        QCOMPARE(readFile(download(servedBy({gone.address(), server.address()}))), content());
    }

    void asksOnlyTheMirror() {
        const WebServer usual(honest), mirror([](const WebRequest&request) {
            return WebServer::response(request.path == "/squares/squares.gz" ? "403 No" : "404 No", "");
        });
        qputenv("SHAPESCOPE_MIRROR", mirror.address().c_str());
        QVERIFY(failureOf(servedBy({usual.address()})).message.ends_with("403"));
    }

    void stopsWhenCancelled() {
        const WebServer server(cutShort);
        const KnownDataset dataset = servedBy({server.address()});
        const Cancel cancel;
        const auto stopMidway = [&](std::int64_t done, std::int64_t) {
            if (done > 0)
                cancel.request();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, download(dataset, stopMidway, cancel));
        QVERIFY(!dataset.findOnDisk());
        QVERIFY(!readFile(dataset.cacheFolder() + "/squares.gz.part").empty());
    }

    void saysWhenTheCacheCannotBeWritten() {
        m_home->write(".cache", "a file in the way");
        const WebServer server(honest);
        QCOMPARE(failureOf(servedBy({server.address()})).code.name, code::WriteFailed.name);
    }

    void findsTheCopiesOfOtherTools() {
        m_home->write(".keras/datasets/cifar-10-batches-py-target/cifar-10-batches-py/test_batch", "x");
        QCOMPARE(findKnownDataset("CIFAR10")->findOnDisk().value_or(""),
                 m_home->path(".keras/datasets/cifar-10-batches-py-target/cifar-10-batches-py"));
        const std::string images = m_home->write("project/data/FashionMNIST/raw/train-images-idx3-ubyte", "x");
        QCOMPARE(findKnownDataset("fashion_mnist")->findOnDisk(m_home->path("project")).value_or(""), images);
        QVERIFY(!findKnownDataset("cifar-100")->findOnDisk());
        QVERIFY(!findKnownDataset("cifar"));
    }

private:
    std::unique_ptr<Scratch> m_home;
};

QTEST_GUILESS_MAIN(DownloadTest)
#include "download_test.moc"
