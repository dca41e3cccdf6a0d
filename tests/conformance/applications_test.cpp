// keras.applications against what record_applications.py has recorded of Keras.

#include "core/inspect/inspect.h"

#include <QCryptographicHash>
#include <QFile>
#include <QTest>

using namespace shapescope;

namespace {

Report checked(const QString& code) {
    return check(Script{"s.py", "import keras\nfrom keras.applications import MobileNetV2\n" + code.toStdString()});
}

std::string listingOf(const ModelReport& model) {
    std::string text = model.name + "\n";
    for (const LayerReport& layer : model.layers)
        text += fmt::format("{} {} {} {}\n", layer.className, layer.name, layer.outputs.at(0).shape.text(),
                            layer.parameters.value_or(-1));
    return text;
}

} // namespace

class ApplicationsTest : public QObject {
    Q_OBJECT

private slots:
    void layers_data() {
        QTest::addColumn<QStringList>("recorded");
        QFile file(SHAPESCOPE_SOURCE_DIR "/tests/conformance/applications.txt");
        QVERIFY(file.open(QFile::ReadOnly));
        for (const QString& line : QString(file.readAll()).split('\n', Qt::SkipEmptyParts))
            QTest::newRow(qPrintable(line.section(" | ", 0, 0))) << line.split(" | ");
    }

    void layers() {
        QFETCH(QStringList, recorded);
        const Report report = checked("keras.applications." + recorded[0]);
        QCOMPARE(report.models.size(), 1U);
        const ModelReport& model = report.models[0];
        QCOMPARE(std::ssize(model.layers), recorded[1].toLongLong());
        QCOMPARE(model.parameters.value_or(-1), recorded[2].toLongLong());
        const QByteArray listing = QByteArray::fromStdString(listingOf(model));
        QVERIFY2(QCryptographicHash::hash(listing, QCryptographicHash::Sha1).toHex().left(10) == recorded[3], listing);
        QCOMPARE(model.layers.back().span.line(), 3);
    }

    void refusals_data() {
        QTest::addColumn<QString>("words");
        const std::pair<const char*, const char*> rows[] = {
            {"VGG16(classes=10)", "1000 classes"},
            {"VGG16(input_shape=(150, 150, 3))", "224 x 224"},
            {"VGG16(include_top=False, input_shape=(48, 48, 1))", "3 channels"},
            {"VGG16(include_top=False, input_tensor=keras.Input((48, 48, 1)))", "3 channels"},
            {"VGG16(weights=None, input_shape=(28, 28, 1))", "at least 32 x 32"},
            {"VGG16(weights=None, input_shape=(None, None, 3))", "all sizes"},
            {"VGG16(weights=None, input_shape=(64, 64))", "number of channels"},
            {"VGG16(classifier_activation='sigmoid')", "softmax"},
            {"inception_v3.InceptionV3(include_top=False, input_shape=(74, 80, 3))", "at least 75 x 75"},
            {"Xception(include_top=False, input_shape=(80, 70, 3))", "at least 71 x 71"},
            {"MobileNet(alpha=0.3)", "alpha"},
            {"MobileNet(input_shape=(96, 96, 3))", "224 x 224"},
            {"MobileNetV3Small(minimalistic=True, alpha=0.75)", "alpha"},
            {"MobileNetV2(input_shape=(96, 96, 3))", ""},
            {"MobileNetV3Small(input_shape=(64, 64, 3))", ""},
            {"VGG16(weights='own.h5', include_top=False, input_shape=(48, 48, 1))", ""},
            {"VGG16(include_top=False, classes=10, input_shape=[None, None, 3])", ""}};
        for (const auto& row : rows)
            QTest::newRow(row.first) << row.second;
    }

    void refusals() {
        QFETCH(QString, words);
        const Report report = checked(QString("model = keras.applications.") + QTest::currentDataTag());
        QCOMPARE(report.count(Severity::Error), words.isEmpty() ? 0 : 1);
        QVERIFY(words.isEmpty() ? report.models.size() == 1
                                : QString::fromStdString(report.diagnostics[0].message).contains(words));
    }

    void namesOnlyTheModel() {
        const Report report = checked("keras.applications.VGG16(name='backbone')");
        QVERIFY(listingOf(report.models.at(0)).starts_with("backbone\nInputLayer input_layer "));
    }

    void lendsItsLayersToOtherModels() {
        const Report report = checked("base = MobileNetV2(include_top=False, input_shape=(128, 128, 3))\n"
                                      "model = keras.Model(base.input, base.get_layer('block_1_expand_relu').output)");
        QCOMPARE(report.models.size(), 1U);
        QCOMPARE(report.models[0].layers.size(), 12U);
        QVERIFY(listingOf(report.models[0]).ends_with("ReLU block_1_expand_relu [?, 64, 64, 96] 0\n"));
    }
};

QTEST_GUILESS_MAIN(ApplicationsTest)
#include "applications_test.moc"
