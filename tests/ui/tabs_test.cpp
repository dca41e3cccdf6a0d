#include "core/formats/image.h"
#include "tests/ui/driver.h"
#include "tests/ui/viewing.h"
#include "ui/charts/bar_chart.h"
#include "ui/look/images.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/examples/row_table.h"
#include "ui/views/figures/figure_painter.h"
#include "ui/views/images/image_grid.h"
#include "ui/views/images/pixel_view.h"
#include "ui/views/inspector.h"

#include <QGlyphRun>
#include <QHeaderView>
#include <QListWidget>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTextBlock>
#include <QTextBrowser>

using namespace shapescope;
using namespace shapescope::ui;
using namespace shapescope::testing;

namespace {

QString valuesOf(Driver& driver) {
    return cellsOf(driver, "Values of the component");
}

QList<quint32> glyphsOfCode(const QString& code) {
    QTextDocument document;
    document.setHtml(codeHtml(code));
    document.setTextWidth(1000);
    QList<quint32> glyphs;
    if (!document.size().isEmpty())
        for (const QGlyphRun& run : document.begin().layout()->glyphRuns(0, document.characterCount() - 1))
            glyphs << run.glyphIndexes();
    return glyphs;
}

void clickRow(Driver& driver, const QString& name, int row) {
    auto& view = driver.find<QAbstractItemView>(name);
    driver.click(*view.viewport(), view.visualRect(view.model()->index(row, 0)).center());
}

void clickLink(Driver& driver, QTextBrowser& page, const QString& link) {
    for (int y = 0; y < page.viewport()->height(); y += 4)
        for (int x = 0; x < page.viewport()->width(); x += 3)
            if (page.anchorAt({x, y}) == link)
                return driver.click(*page.viewport(), {x + 1, y + 2});
    throw std::runtime_error("There is no link " + link.toStdString());
}

} // namespace

/// Shapes, Values, Follow, Timing and Bad records.
class TabsTest : public QObject {
    Q_OBJECT

private slots:
    void explainsUnknownSizes() {
        Driver driver;
        openSample(driver, stage("batch", "batch_size = 128") +
                               stage("map", "map_func = 'lambda image, label: (tf.cast(image, tf.float32), label)'"));
        driver.showTab("Shapes");
        VERIFY_SAYS(driver.text("Inspector"), "[?, 32, 32, 3]\n[96–128, 32, 32, 3]");
        VERIFY_SAYS(driver.text("Why a size is unknown"), "Made by stage 2, Batch");

        driver.showTab("Overview");
        auto& overview = driver.find<QTextBrowser>("Shapes after every stage");
        VERIFY_SAYS(overview.toPlainText(), "adds axis 0");
        VERIFY_SAYS(overview.toPlainText(), "was uint8");
        clickLink(driver, overview, "axis:2/1/0");
        const QString why = driver.text("Why a size is unknown");
        for (const char* part :
             {"axis 0 of label", "Made by this stage", "same size as axis 0 of image", "leaves stage 3"})
            VERIFY_SAYS(why, part);
        QCOMPARE(barsOf(driver, "Sizes seen"), "128: 18 batches; 96: 1 batch (the last)");
    }

    void listsTheTensorsOfAScript() {
        Driver driver;
        driver.openText("graph.py", "import tensorflow.compat.v1 as tf\nx = tf.placeholder(tf.float32, [None, 3])\n"
                                    "y = tf.expand_dims(x, 1)\n");
        VERIFY_SAYS(driver.text("Inspector"), "3\ny\nfloat32\n[?, 1, 3]");
    }

    void tabulates_data() {
        QTest::addColumn<QString>("tensor");
        QTest::addColumn<QString>("cells");
        QTest::addColumn<QString>("said");
        QTest::newRow("not a number") << "[1.0, float('nan'), 4.0]"
                                      << "1 / nan / 4"
                                      << "Minimum 1   Maximum 4   Mean 2.5   NaN 1";
        QTest::newRow("strings") << "[['a', '<b>']]"
                                 << "\"a\"|\"<b>\""
                                 << "leaving stage 1";
        QTest::newRow("ragged") << "tf.ragged.constant([[1, 2], [], [3]])"
                                << "1|2 / | / 3|"
                                << "beyond the end";
        QTest::newRow("sparse") << "tf.SparseTensor([[0, 1], [1, 0]], [5, 6], [2, 2])"
                                << "·|5 / 6|·"
                                << "no value is stored";
        QTest::newRow("empty") << "tf.zeros([0, 3])"
                               << ""
                               << "It holds no values";
    }
    void tabulates() {
        QFETCH(const QString, tensor);
        QFETCH(const QString, said);
        Driver driver;
        openDataset(driver, "Dataset.from_tensors(" + tensor.toStdString() + ")");
        QTEST(valuesOf(driver), "cells");
        VERIFY_SAYS(driver.text("Inspector"), said);
    }

    void slicesAxes() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensors({'a': 'text', 'b': tf.reshape(tf.range(8), [2, 2, 2])})");
        clickRow(driver, "Components", 0);
        QCOMPARE(cellsOf(driver, "The first elements").section('|', 0, 0), "\"text\"");
        clickRow(driver, "Components", 1);
        QCOMPARE(valuesOf(driver), "0|1 / 2|3");
        driver.find("Index on axis 0").setFocus();
        driver.press("Up");
        QCOMPARE(valuesOf(driver), "4|5 / 6|7");
        driver.choose("Rows", "Rows: axis 2");
        QCOMPARE(valuesOf(driver), "4|6 / 5|7");
    }

    void listsRowsOfScalars() {
        Driver driver;
        openDataset(driver, "Dataset.range(3).map(lambda x: {'a': x, 'b': x * 10})");
        driver.showTab("Values");
        QCOMPARE(cellsOf(driver, "The first elements"), "0|0 / 1|10 / 2|20");
        clickRow(driver, "The first elements", 2);
        QCOMPARE(cellsOf(driver, "Components"), "a|int64 []|2 / b|int64 []|20");
    }

    void stepsToTheEnd() {
        Driver driver;
        openDataset(driver, "Dataset.range(5).batch(2)");
        driver.click("Next element");
        QCOMPARE(valuesOf(driver), "2 / 3");
        for (int i = 0; i < 3; ++i)
            driver.press("F10");
        QCOMPARE(valuesOf(driver), "4");
        driver.click("Previous element");
        QCOMPARE(valuesOf(driver), "2 / 3");
    }

    void stopsAtTheFirstFailureAndListsAll() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices(['1', '2', 'three', '4', 'five']).map(tf.strings.to_number)");
        driver.press("F8");
        VERIFY_SAYS(driver.text("Inspector"), "It fails in stage 2");
        VERIFY_SAYS(driver.text("Inspector"), "row 2");
        driver.click("Next element");
        QCOMPARE(cellsOf(driver, "Components"), "element|float32 []|4.0");
        driver.showTab("Bad records");
        driver.click("Scan all records");
        VERIFY_SAYS(driver.text("Inspector"), "2 bad records");
        clickRow(driver, "Bad records", 1);
        VERIFY_SAYS(driver.text("Inspector"), "\"five\"");
    }

    void findsAFailureBeyondThePreview() {
        Driver driver;
        openDataset(driver, "Dataset.range(80000).batch(1000).map(lambda x: 7 // (x - 75000))");
        driver.press("F8");
        VERIFY_SAYS(driver.text("Inspector"), "It fails in stage 3");
        QCOMPARE(driver.window().document().cursor().element, 75);
    }

    void showsAllThatCanBeReadAndListsAgain() {
        Driver driver;
        const std::string png = encodePng(Tensor::zeros(DType::UInt8, {4, 4, 3}));
        for (const char* name : {"ant/1.png", "ant/3.png", "bee/1.png", "rose/1.png"})
            driver.scratch().write(std::string("pets/") + name, png);
        const QString broken = qs(driver.scratch().write("pets/ant/2.png", "not found"));
        driver.chooseMenu("File/Open a folder…");
        driver.chooseFile(qs(driver.scratch().path("pets")));
        driver.showTab("Images");
        for (const char* part : {"all that can be read", "4 images", "1 that fails"})
            VERIFY_SAYS(driver.text("Inspector"), part);
        QCOMPARE(driver.window().inspection().preview()->labelCounts.size(), 3U);
        QVERIFY(QFile::remove(broken));
        driver.press("F5");
        QCOMPARE(driver.window().inspection().report().count(Severity::Error), 0);
        VERIFY_SAYS(driver.text("Inspector"), "all data");
    }

    void saysWhatAWindowDoes() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices(tf.ones([9, 2])).window(3).flat_map(lambda w: w.batch(3))");
        driver.showTab("Overview");
        const QString table = driver.find<QTextBrowser>("Shapes after every stage").toPlainText();
        VERIFY_SAYS(table, "gathered into datasets");
        VERIFY_SAYS(table, "adds axis 0");
        QVERIFY(!table.contains("removes"));
    }

    void listsWhatWasIgnored() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices(['1', 'two']).map(tf.strings.to_number).ignore_errors()");
        driver.showTab("Bad records");
        VERIFY_SAYS(driver.text("Inspector"), "1 element dropped by stage 3");
        VERIFY_SAYS(driver.find<QListWidget>("Bad records").item(0)->text(), "row 1");
    }

    void showsBothRecordsThatClash() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices([8, 8, 9, 8]).map(lambda n: tf.ones([8, n, 3])).batch(4)");
        driver.showTab("Bad records");
        for (const char* part : {"row 0", "[8, 8, 3]", "row 2", "[8, 9, 3]"})
            VERIFY_SAYS(driver.text("Inspector"), part);
        QVERIFY(driver.look("Image of the record"));
        QCOMPARE(barsOf(driver, "Records per shape"), "[8, 8, 3]: 3 records; [8, 9, 3]: 1 record");
    }

    void followsARecord() {
        Driver driver;
        openDataset(driver, "Dataset.range(10).filter(lambda x: x % 3 > 0).map(lambda x: x * 10).batch(2)");
        driver.clickCard(1);
        driver.showTab("Follow");
        VERIFY_SAYS(driver.text("Inspector"), "2 Filter  Dropped here");
        driver.fill("Element", "6");
        driver.press("Return");
        VERIFY_SAYS(driver.text("Inspector"), "In the 2nd batch, at index 1");
        VERIFY_SAYS(driver.text("Inspector"), "int64 [] 50");
    }

    void timesAnEndlessPipeline() {
        Driver driver;
        openDataset(driver, "Dataset.range(10).repeat().batch(1000)");
        driver.showTab("Timing");
        VERIFY_SAYS(driver.text("Inspector"), "sample");
        QCOMPARE(barsOf(driver, "Time per stage").count("the slowest"), 1);
        clickBar(driver, "Time per stage", 0);
        QCOMPARE(driver.window().document().selected(), 1);
    }

    void countsEverythingInAFullRun() {
        Driver driver;
        openDataset(driver, "Dataset.range(80000).batch(1000)");
        driver.showTab("Timing");
        VERIFY_SAYS(driver.text("Inspector"), "sample");
        driver.click("Time a full run");
        VERIFY_SAYS(driver.text("Inspector"), "all data");
        VERIFY_SAYS(driver.text("Inspector"), "2 Batch\n80,000\n80\n");
    }

    void codeIsDrawnSignBySign() {
        for (const QString code : {"x==1", "x!=1", "a<=b>=c", "x[...,::-1]", "a//b**2", "f()->g", "'<b>&&'"}) {
            QList<quint32> alone;
            for (const QChar sign : code)
                alone << glyphsOfCode(sign);
            QCOMPARE(alone.size(), code.size());
            QCOMPARE(glyphsOfCode(code), alone);
        }
    }

    void noTabIsBlank_data() {
        QTest::addColumn<QString>("stages");
        QTest::newRow("no stages") << "";
        QTest::newRow("no file") << "[[stage]]\nop = 'cifar'\npath = 'missing.bin'";
        QTest::newRow("no elements") << "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'take'\ncount = 0";
        QTest::newRow("windows") << "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'window'\nsize = 500";
    }
    void noTabIsBlank() {
        QFETCH(const QString, stages);
        Driver driver;
        driver.openText("odd.toml", "format = 1\n" + stages.toStdString());
        for (const char* tab : {"Data", "Values", "Shapes", "Overview", "Follow", "Timing", "Bad records"}) {
            driver.showTab(tab);
            const auto* overview = driver.look<QTextBrowser>("Shapes after every stage");
            const QString said = overview ? overview->toPlainText() : driver.text("Inspector");
            QVERIFY2(said.size() > 20 && !said.contains("Working"), qUtf8Printable(said));
        }
    }
};

QTEST_MAIN(TabsTest)
#include "tabs_test.moc"
