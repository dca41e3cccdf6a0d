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

/// As it is drawn in the middle of the first cell.
QColor firstColour(ImageGrid& grid) {
    const QRect cell = grid.cellRect(0);
    return grid.viewport()->grab().toImage().pixelColor(cell.center().x(), cell.top() + cell.width() / 2);
}

/// Dark images with a square of class 2 in their masks, for which `resize` is an argument list.
std::string masked(const std::string& resize) {
    return "Dataset.range(6).map(lambda i: (tf.random.uniform([24, 24, 3], maxval=0.02), "
           "tf.pad(tf.fill([12, 12, 1], 2), [[6, 6], [6, 6], [0, 0]])))"
           ".map(lambda image, mask: (image, tf.image.resize(mask, [48, 48]" +
           resize + ")))";
}

} // namespace

/// The grid of examples, for each kind of data.
class ViewsTest : public QObject {
    Q_OBJECT

private slots:
    void showsOneLabel() {
        Driver driver;
        openSample(driver);
        auto& grid = driver.find<ImageGrid>();
        QCOMPARE(grid.count(), 2400);
        VERIFY_SAYS(driver.text("Inspector"), "all data");
        VERIFY_SAYS(barsOf(driver, "Images per label"), "15 penguin: 100 images");

        clickBar(driver, "Images per label", 15);
        VERIFY_SAYS(driver.text("Inspector"), "100 of 2,400 images leaving stage 1");
        QCOMPARE(grid.cellAt(99).label, 15);
        clickBar(driver, "Images per label", 15);
        QCOMPARE(grid.count(), 2400);

        for (const char* typed : {"Owl ", "14", "14 owl"}) {
            driver.fill("Show one label", typed);
            QCOMPARE(grid.count(), 100);
            QCOMPARE(grid.cellAt(0).label, 14);
            if (QApplication::activePopupWidget())
                driver.press("Escape");
            VERIFY_SAYS(driver.text("Inspector"), "14 owl  record");
        }
        driver.fill("Show one label", "zebra");
        VERIFY_SAYS(driver.text("Inspector"), "There is no such label");
        driver.click("Show all labels");
        driver.choose("Kind of label", "coarse");
        QCOMPARE(driver.find<BarChart>("Images per label").bars().size(), 6U);
        QCOMPARE(grid.count(), 2400);
    }

    void keepsLabelsThroughOneHotAndDicts() {
        Driver driver;
        openSample(driver, stage("map", "map_func = \"lambda x, y: {'pixels': x, 'label': tf.one_hot(y, 24)}\"") +
                               stage("batch", "batch_size = 1000"));
        VERIFY_SAYS(barsOf(driver, "Images per label"), "23 watermelon: 100 images");
        driver.choose("Grouping", "By batch");
        QCOMPARE(driver.find<ImageGrid>().groupTitles().last(), "Batch 3  ·  400 images");
        driver.choose("Grouping", "By label");
        QCOMPARE(driver.find<ImageGrid>().groupTitles().at(1), "1 cactus  ·  100 images");
        driver.click("Follow");
        VERIFY_SAYS(driver.text("Inspector"), "one-hot for 15 penguin");
    }

    void drawsEveryKindOfImage_data() {
        QTest::addColumn<QString>("image");
        QTest::addColumn<QColor>("colour");
        QTest::addColumn<QString>("remark");
        const QString orange = "tf.ones([9, 9, 1]) * [255.0, 128.0, 0.0]";
        QTest::newRow("bytes") << "tf.cast(" + orange + ", tf.uint8)" << QColor(255, 128, 0) << "1 image leaving";
        QTest::newRow("floats to 255") << orange << QColor(255, 128, 0) << "on a scale of 0 to 255";
        QTest::newRow("floats to 1") << orange + " / 255" << QColor(255, 128, 0) << "from 0 to 1 are scaled";
        QTest::newRow("standardised") << orange + " / 64 - 2" << QColor(255, 128, 0) << "rescaled from its own";
        QTest::newRow("planes") << "tf.transpose(" + orange + ", [2, 0, 1])" << QColor(255, 128, 0)
                                << "channels come first";
        QTest::newRow("grey") << "tf.fill([9, 9], tf.constant(70, tf.uint8))" << QColor(70, 70, 70) << "uint8 [9, 9]";
        QTest::newRow("alpha") << "tf.ones([9, 9, 1]) * [0.0, 0.0, 1.0, 1.0]" << QColor(0, 0, 255) << "[9, 9, 4]";
        QTest::newRow("file") << "tf.io.encode_png(tf.cast(" + orange + ", tf.uint8))" << QColor(255, 128, 0)
                              << "file bytes";
    }
    void drawsEveryKindOfImage() {
        QFETCH(const QString, image);
        Driver driver;
        openDataset(driver, "Dataset.from_tensors(" + image.toStdString() + ")");
        QTEST(firstColour(driver.find<ImageGrid>()), "colour");
        QFETCH(const QString, remark);
        VERIFY_SAYS(driver.text("Inspector"), remark);
    }

    void zoomsAndScrolls() {
        Driver driver;
        openSample(driver);
        auto& grid = driver.find<ImageGrid>();
        const int width = grid.cellRect(0).width();
        driver.click(*grid.viewport(), grid.cellRect(2).center());
        VERIFY_SAYS(driver.text("Inspector"), "record 2");
        grid.setFocus();
        driver.press("+");
        QVERIFY(grid.cellRect(0).width() > width);
        driver.press("End");
        VERIFY_SAYS(driver.text("Inspector"), "record 2,399");
        QVERIFY(grid.viewport()->rect().contains(grid.cellRect(2399).center()));
    }

    void comparesBeforeAndAfter() {
        Driver driver;
        openSample(driver, stage("shuffle", "buffer_size = 500") +
                               stage("map", "map_func = 'lambda x, y: (tf.image.flip_up_down(x), y)'"));
        driver.click("Compare");
        const Thumbnail& flipped = driver.find<ImageGrid>().cellAt(700);
        QCOMPARE(viewOf(flipped.after), viewOf(flipped.before).mirrored());
        QVERIFY(viewOf(flipped.after) != viewOf(flipped.before));
        driver.clickCard(2);
        const Thumbnail& shuffled = driver.find<ImageGrid>().cellAt(700);
        QCOMPARE(viewOf(shuffled.after), viewOf(shuffled.before));
    }

    void showsPixelValues() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices(tf.reshape(tf.range(96), [2, 4, 4, 3]))");
        auto& grid = driver.find<ImageGrid>();
        QTest::mouseDClick(grid.viewport(), Qt::LeftButton, {}, grid.cellRect(1).center());
        driver.settle();
        auto& pixels = driver.find<PixelView>();
        driver.click(pixels, pixels.pointOn({2, 1}));
        QCOMPARE(pixels.accessibleDescription(), "Row 1, column 2: 66, 67, 68");
        driver.press("Down");
        QCOMPARE(pixels.accessibleDescription(), "Row 2, column 2: 78, 79, 80");
        driver.click("Previous example");
        QCOMPARE(pixels.accessibleDescription(), "Row 2, column 2: 30, 31, 32");
        driver.click("Back to all");
        QVERIFY(grid.isVisible());
    }

    void laysMasksOverImages() {
        Driver driver;
        openDataset(driver, masked(", 'nearest'"));
        VERIFY_SAYS(driver.text("Legend"), "0: 75%\n2: 25%");
        QVERIFY(!driver.text("Legend").contains("no class"));
        driver.find("Opacity of the masks").setFocus();
        driver.press("End");
        QCOMPARE(firstColour(driver.find<ImageGrid>()).rgb(), classColour(2).rgb());
        driver.press("Home");
        QVERIFY(firstColour(driver.find<ImageGrid>()).lightness() < 10);

        openDataset(driver, masked(""));
        VERIFY_SAYS(driver.text("Legend"), "no class: 8.3%");
        driver.click("Enlarge");
        auto& pixels = driver.find<PixelView>();
        driver.click(pixels, pixels.pointOn({6, 12}));
        VERIFY_SAYS(pixels.accessibleDescription(), "; mask 1.5");
        driver.click("Follow");
        QCOMPARE(driver.text("Inspector").count("8.3% no class"), 1);
    }

    void keepsTheChosenView() {
        {
            Driver driver;
            openDataset(driver,
                        "Dataset.from_tensors({'photo': tf.zeros([20, 20, 3]), 'at': [[2.0, 3.0, 9.0, 15.0]]})");
            VERIFY_SAYS(driver.text("Inspector"), "boxes are assumed to be x min, y min, x max, y max in pixels");
            driver.click("Show as");
            driver.choose("Show at as", "boxes: x centre, y centre, width, height in pixels");
            driver.click("Close");
            VERIFY_SAYS(driver.text("Inspector"), "boxes are x centre");
            VERIFY_SAYS(driver.text("Legend"), "1 with marks outside");
            QVERIFY(!driver.window().document().isModified());
            const QString script = driver.window().document().file();
            openSample(driver, stage("take", "count = 5"));
            driver.open(script);
            VERIFY_SAYS(driver.text("Inspector"), "boxes are x centre");
        }
        Driver driver;
        openSample(driver, stage("take", "count = 5"));
        driver.click("Show as");
        driver.choose("Show label as", "hidden");
        driver.click("Close");
        QVERIFY(!driver.look("Images per label"));
        VERIFY_SAYS(qs(driver.window().document().contents().pipelineText()), "[views]\nlabel = \"hidden\"");
        driver.press("Ctrl+Z");
        QVERIFY(driver.look("Images per label"));
    }

    void readsText() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices((['a <b> c', 'a', 'c a c a c', 'a c'], ['x', 'y', 'y', 'y']))"
                            ".map(lambda text, label: (tf.keras.layers.TextVectorization(standardize=None, "
                            "vocabulary=['a', 'c'], output_sequence_length=4)(text), label))");
        VERIFY_SAYS(driver.text("Inspector"), "10% of the tokens are unknown · 25% of the texts are cut · 38% padding");
        QCOMPARE(barsOf(driver, "Examples per label"), "x: 1 text; y: 3 texts");
        clickBar(driver, "Lengths of the texts", 2);
        VERIFY_SAYS(driver.text("Inspector"), "1 of 4 texts");
        driver.click("Enlarge");
        VERIFY_SAYS(driver.text("Inspector"), "a <b> c");
        driver.click("Back to all");
        clickBar(driver, "Lengths of the texts", 2);
        driver.click("1 cut");
        driver.click("Follow");
        VERIFY_SAYS(driver.text("Inspector"), "5 tokens · 1 cut off");
    }

    void filtersATableByItsBars() {
        Driver driver;
        openDataset(driver, "Dataset.range(6).map(lambda i: {'kind': tf.constant(['<a>', 'b'])[i % 2], 'n': i // 3})"
                            ".map(lambda row: {'kind': row['kind'], 'n': row['n'] * 7})");
        auto& table = driver.find<RowTable>();
        driver.click(*table.horizontalHeader()->viewport(), table.pointOn(0, 0));
        QCOMPARE(cellsOf(driver, "Rows"), "<a>|0 / <a>|0 / <a>|7");
        driver.click(*table.horizontalHeader()->viewport(), table.pointOn(1, 1));
        driver.click("Compare");
        QCOMPARE(cellsOf(driver, "Rows"), "<a>|1 → 7");
        QCOMPARE(driver.window().document().cursor().element, 4);
    }

    void chartsSeriesAndSounds() {
        Driver driver;
        openDataset(driver, "Dataset.range(20).map(lambda i: tf.sqrt(tf.cast(i, tf.float32))).window(6, shift=2)"
                            ".flat_map(lambda w: w.batch(6)).map(lambda w: (w[:-1], w[-1]))");
        VERIFY_SAYS(driver.card(4), "10 windows");
        driver.click("2 short");
        VERIFY_SAYS(driver.text("Inspector"), "2 of 10 windows");
        driver.click("Enlarge");
        QCOMPARE(driver.find("Chart of the example").accessibleDescription(), "value");
        openDataset(driver, "Dataset.range(2).map(lambda i: (tf.sin(tf.range(4000.0)), 8000))");
        driver.click("Enlarge");
        QCOMPARE(driver.find("Chart of the example").accessibleDescription(), "amplitude; Hz");
        VERIFY_SAYS(driver.text("Inspector"), "0.5 s");
    }

    void showsManyDraws() {
        Driver driver;
        openSample(driver, stage("take", "count = 9") +
                               stage("map", "map_func = 'lambda x, y: (tf.image.random_brightness(x, 0.5), y)'"));
        driver.click("Draws");
        const auto& grid = driver.find<ImageGrid>("Draws of the record");
        QCOMPARE(grid.count(), 24);
        QVERIFY(viewOf(grid.cellAt(0).after) != viewOf(grid.cellAt(1).after));
        driver.clickCard(2);
        VERIFY_SAYS(driver.text("Inspector"), "as it leaves stage 2, Take. All are the same");
    }

    void tabsCanBeReadWithLargeText() {
        Driver driver;
        openDataset(driver, "Dataset.from_tensor_slices(['1', 'two']).map(tf.strings.to_number)");
        driver.window().resize(1280, 720);
        Theme::instance().setTextSize(130);
        const auto restore = qScopeGuard([] { Theme::instance().setTextSize(100); });
        for (const char* group : {"Data", "Shapes", "Run"}) {
            driver.showTab(group);
            for (const char* name : {"Tabs", "Pages of the tab"}) {
                const auto& bar = driver.find<QTabBar>(name);
                QVERIFY2(bar.width() >= bar.sizeHint().width() && bar.visibleRegion().boundingRect() == bar.rect(),
                         group);
            }
        }
    }
};

QTEST_MAIN(ViewsTest)
#include "views_test.moc"
