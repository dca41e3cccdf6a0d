#include "core/formats/npy.h"
#include "tests/support/program.h"
#include "tests/ui/driver.h"
#include "ui/charts/bar_chart.h"
#include "ui/editor/code_editor.h"
#include "ui/look/images.h"
#include "ui/views/images/image_grid.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;
using namespace shapescope::ui;

namespace {

constexpr int camel = 15;
constexpr int bottle = 9;

/// 10,000 records in CIFAR-100's layout. An image's red is its fine label, and its green grows from left to right.
std::string cifarFile() {
    std::string bytes;
    for (int record = 0; record < 10'000; ++record) {
        const int fine = record * 7 % 100;
        bytes += {static_cast<char>(fine / 5), static_cast<char>(fine)};
        bytes.append(1024, static_cast<char>(fine));
        for (int pixel = 0; pixel < 1024; ++pixel)
            bytes += static_cast<char>(pixel % 32 * 8);
        bytes.append(1024, static_cast<char>(200));
    }
    return bytes;
}

} // namespace

/// The main job from start to end. Each step goes on from the one before.
class StoryTest : public QObject {
    Q_OBJECT

    ImageGrid& gallery() { return m_user.find<ImageGrid>(); }
    QString code(const QString& parameter) { return m_user.find<CodeEditor>(parameter).toPlainText(); }
    int shown(Index label) {
        int count = 0;
        for (int cell = 0; cell < gallery().count(); ++cell)
            count += gallery().cellAt(cell).label == label;
        return count;
    }

    Driver m_user;

private slots:
    void startsOnTheSample() {
        VERIFY_SAYS(m_user.text(), "a sample that Shapescope draws itself");
        VERIFY_SAYS(m_user.text("Problems"), "predicate-not-scalar");
        QVERIFY(gallery().count() > 0);
    }

    void opensTheFile() {
        m_user.openText("cifar-100-binary/test.bin", cifarFile());
        QCOMPARE(m_user.titles(), "CIFAR");
        VERIFY_SAYS(m_user.card(1), "10,000 records");
        VERIFY_SAYS(m_user.card(1), "image uint8 [32, 32, 3]\nlabel int64 []");
        QVERIFY(!m_user.text().contains("draws itself"));
        QCOMPARE(gallery().count(), 10'000);
        QCOMPARE(viewOf(gallery().cellAt(1).after).pixelColor(2, 0), QColor(7, 16, 200));
    }

    void showsOneLabel() {
        auto& chart = m_user.find<BarChart>("Images per label");
        QCOMPARE(chart.bars().size(), 100);
        QCOMPARE(chart.bars()[camel].name, "15 camel");
        m_user.click(*chart.childAt(chart.pointOn(camel)), chart.pointOn(camel));
        QCOMPARE(gallery().count(), 100);
        QCOMPARE(shown(camel), 100);

        m_user.fill("Show one label", "bottle");
        m_user.press("Return");
        QCOMPARE(gallery().count(), 100);
        QCOMPARE(shown(bottle), 100);
        m_user.fill("Show one label", "");

        m_user.choose("label", "coarse");
        QCOMPARE(chart.bars().size(), 20);
        m_user.choose("label", "fine");
        QCOMPARE(chart.bars().size(), 100);
    }

    void batchExplainsItsUnknownSize() {
        m_user.addStage("batch");
        m_user.fill("batch_size", "128");
        VERIFY_SAYS(m_user.card(2), "10,000 → 79 batches");
        VERIFY_SAYS(m_user.card(2), "image uint8 [?, 32, 32, 3]\nlabel int64 [?]");

        m_user.click(m_user.flow(), m_user.flow().placeOf(2).unknowns.at(1).area.center());
        VERIFY_SAYS(m_user.text("Why a size is unknown"), "axis 0 of label");
        const QString sizes = m_user.find("Sizes seen").accessibleDescription();
        VERIFY_SAYS(sizes, "128: 78");
        VERIFY_SAYS(sizes, "16: 1");

        m_user.click("drop_remainder");
        VERIFY_SAYS(m_user.card(2), "image uint8 [128, 32, 32, 3]\nlabel int64 [128]");
        VERIFY_SAYS(m_user.card(2), "78 batches");
        m_user.click("drop_remainder");
        VERIFY_SAYS(m_user.card(2), "label int64 [?]");
    }

    void filterAfterBatchIsTracedAndFixed() {
        m_user.addStage("filter");
        m_user.choose("Ready-made choices", "label is");
        m_user.fill("class", "camel");
        m_user.press("Return");
        QCOMPARE(code("predicate"), "lambda image, label: tf.equal(label, 15)");
        VERIFY_SAYS(m_user.card(3), "tf.equal(label, 15)\ncamel");
        VERIFY_SAYS(m_user.card(3), "bool [?]");
        VERIFY_SAYS(m_user.card(2), "Cause: ");
        QCOMPARE(m_user.find<CodeEditor>("predicate").extraSelections().value(0).cursor.selectedText(),
                 "tf.equal(label, 15)");
        VERIFY_SAYS(m_user.text("Problems"), "predicate-not-scalar");

        m_user.click("Move Filter before Batch");
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Batch");
        VERIFY_SAYS(m_user.text("Problems"), "No problems found");
        VERIFY_SAYS(m_user.card(2), "10,000 → 100");
        QCOMPARE(gallery().count(), 100);
        QCOMPARE(shown(camel), 100);
    }

    void theTextCanBeEditedToo() {
        m_user.clickCard(2);
        m_user.fill("predicate", "lambda image, label: tf.equal(label, 9)");
        QCOMPARE(shown(bottle), 100);
        QCOMPARE(m_user.find("class").property("currentText"), "9 bottle");
        m_user.press("Ctrl+Z");
        QCOMPARE(shown(camel), 100);
    }

    void readyMadeMaps_data() {
        QTest::addColumn<int>("after");
        QTest::addColumn<QString>("choice");
        QTest::addColumn<QString>("type");
        QTest::addColumn<int>("side");
        for (const int after : {2, 3}) {
            const auto add = [&](const char* choice, const QString& type, int side) {
                QTest::addRow("%s after %d", choice, after)
                    << after << choice << QString(type).replace("*", after == 3 ? "?, " : "") << side;
            };
            add("Scale image to 0-1", "image float32 [*32, 32, 3]", 32);
            add("Standardise image", "image float32 [*32, 32, 3]", 32);
            add("Resize image", "image float32 [*64, 64, 3]", 64);
            add("Pad image", "image uint8 [*40, 40, 3]", 40);
            add("Crop the centre of image", "image uint8 [*24, 24, 3]", 24);
            add("Flip image left to right", "image uint8 [*32, 32, 3]", 32);
            add("One-hot label", "label float32 [*100]", 32);
        }
    }
    void readyMadeMaps() {
        QFETCH(int, after);
        QFETCH(QString, choice);
        QFETCH(QString, type);
        QFETCH(int, side);
        m_user.clickCard(after);
        m_user.addStage("map");
        m_user.choose("Ready-made choices", choice);
        VERIFY_SAYS(m_user.card(after + 1), type);
        QCOMPARE(shown(camel), 100);
        const QImage image = viewOf(gallery().cellAt(0).after);
        QCOMPARE(image.size(), QSize(side, side));
        QCOMPARE(qGreen(image.pixel(8, 12)) > qGreen(image.pixel(18, 12)), choice.startsWith("Flip"));
        m_user.click("Delete");
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Batch");
    }

    void reordersBypassesAndUndoes() {
        m_user.addStage("scale");
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Batch, Map");
        FlowView& flow = m_user.flow();
        m_user.drag(flow, flow.placeOf(4).box.center(), flow.placeOf(2).below.center());
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Map, Batch");
        m_user.click("Bypass");
        VERIFY_SAYS(m_user.card(3), "bypassed");
        VERIFY_SAYS(m_user.card(4), "image uint8");
        m_user.click("Undo");
        VERIFY_SAYS(m_user.card(4), "image float32");
        m_user.click("Undo");
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Batch, Map");
        m_user.click("Redo");
        QCOMPARE(m_user.titles(), "CIFAR, Filter, Map, Batch");
    }

    void theSavedFileRunsWithoutADisplay() {
        QVERIFY(m_user.window().isWindowModified());
        m_user.click("Save");
        m_user.chooseFile(QString::fromStdString(m_user.scratch().path("saved")));
        QVERIFY(!m_user.window().isWindowModified());
        const Outcome outcome = runProgram(m_user.scratch(), {"run", "saved.toml", "--output", "camels.npz"});
        QVERIFY2(outcome.status == 0, qUtf8Printable(outcome.out + outcome.errors));
        const auto arrays = readNpz(m_user.scratch().path("camels.npz"));
        QCOMPARE(arrays.at(0).first, "image");
        QCOMPARE(arrays[0].second.shape().text(), "[100, 32, 32, 3]");
        QCOMPARE(qRound(arrays[0].second.realAt(4) * 255), qGreen(viewOf(gallery().cellAt(0).after).pixel(1, 0)));
        QCOMPARE(arrays.at(1).second.integers(), std::vector<Index>(100, camel));
    }
};

QTEST_MAIN(StoryTest)
#include "story_test.moc"
