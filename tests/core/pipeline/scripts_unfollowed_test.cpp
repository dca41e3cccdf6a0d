#include "core/base/error.h"
#include "core/base/files.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/export.h"
#include "core/inspect/inspect.h"
#include "core/inspect/repair.h"
#include "core/inspect/save.h"
#include "tests/support/scratch.h"

#include <QTest>

using namespace shapescope;

/// What becomes of a script with code that is not followed.
class ScriptsUnfollowedTest : public QObject {
    Q_OBJECT

    Script scriptOf(const QString& text) const {
        return {"",
                "import other, os, numpy as np, pandas as pd, tensorflow as tf\n"
                "slices = tf.data.Dataset.from_tensor_slices\n" +
                    text.toStdString(),
                m_folder.folder()};
    }

    static QString typeOf(const Report& report) {
        const DatasetType* type = planOf(report).typeOf(report.output);
        return type ? QString::fromStdString(type->element.text()) : "";
    }

    static QString elementsOf(const Subject& subject, const PlanOptions& options = {}) {
        const Report report = run(checkForRun(subject, options), {.show = 20});
        QStringList items;
        for (const Element& element : report.samples)
            for (const Tensor& component : element.components)
                for (Index i = 0; i < component.size(); ++i)
                    items << QString::number(component.realAt(i));
        return whyUnwritten(report) ? "refused" : items.join(' ');
    }

    testing::Scratch m_folder;

private slots:
    void initTestCase() {
        m_folder.write("rows.txt", "1\n2\n");
        m_folder.write("parts/a.txt", "3\n");
    }

    void runsOrNamesTheLine_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("outcome");
        const QString rows =
            QString::fromStdString(readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/pipeline/scripts_unfollowed.txt"));
        for (const QString& row : rows.split("\n## ").mid(1))
            QTest::newRow(qPrintable(row.section('\n', 0, 0)))
                << row.section('\n', 1).section("=> ", 0, 0) << row.section("=> ", 1).trimmed();
    }

    void runsOrNamesTheLine() {
        QFETCH(QString, code);
        QFETCH(QString, outcome);
        const Script script = scriptOf(code);
        const std::string converted = m_folder.path("converted.toml");
        if (!outcome.startsWith("refused")) {
            QCOMPARE(elementsOf(script), outcome);
            saveConverted(script, converted);
            QCOMPARE(elementsOf(openSubject(converted)), outcome);
            return;
        }
        QCOMPARE(elementsOf(script), "refused");
        const Report report = check(script);
        QCOMPARE(report.count(Severity::Error), 0);
        QCOMPARE(("refused " + typeOf(report)).trimmed(), outcome);
        QVERIFY(!report.coverage.isComplete());
        const QString line = QString("ine %1").arg(code.section("# cause", 0, 0).count('\n') + 3);
        const QString reason = QString::fromStdString(whyUnwritten(report).value_or(""));
        QVERIFY2(reason.contains(line), qPrintable(reason));
        QVERIFY_THROWS_EXCEPTION(Error, saveConverted(script, converted));
    }

    void takesAnAnswerForWhatIsUncertain_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("answer");
        QTest::addColumn<QString>("elements");
        QTest::newRow("an array") << "x = np.ones(2)\nother.scale(x)\nds = slices(x)"
                                  << "x"
                                  << "np.array([3, 4])"
                                  << "3 4";
        QTest::newRow("a condition") << "a, b = slices([1]), slices([2])\nds = (a if other.on else b).batch(1)"
                                     << "other.on"
                                     << "False"
                                     << "2";
        QTest::newRow("a file")
            << "name = 'rows.txt'\nother.fetch(name)\nds = tf.data.TextLineDataset(name).map(tf.strings.length)"
            << "name"
            << "'rows.txt'"
            << "1 1";
        QTest::newRow("an argument") << "ds = tf.keras.utils.timeseries_dataset_from_array(other.series(), None, 2)"
                                     << "other.series()"
                                     << "np.arange(3)"
                                     << "0 1 1 2";
        QTest::newRow("a default of None")
            << "class Loader:\n    def __init__(self, size=None):\n        self.size = size\n"
               "    def build(self):\n        return slices([1, 2]).batch(self.size)"
            << "self.size"
            << "2"
            << "1 2";
    }

    void takesAnAnswerForWhatIsUncertain() {
        QFETCH(QString, code);
        QFETCH(QString, name);
        QFETCH(QString, answer);
        QFETCH(QString, elements);
        const Report report = check(scriptOf(code));
        QCOMPARE(report.questions.size(), 1u);
        QCOMPARE(report.questions[0].name, name.toStdString());
        QCOMPARE(elementsOf(scriptOf(code), {.overrides = {{name.toStdString(), answer.toStdString()}}}), elements);
    }

    void blamesNobodyForSuppliedValues_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("type");
        QTest::newRow("a default") << "def build(rows=None):\n    return slices(rows)"
                                   << "";
        QTest::newRow("a default in a mapped function")
            << "def build(scale=None):\n    return slices([1]).map(lambda x: tf.fill([scale + 1], x))"
            << "";
        QTest::newRow("a global") << "OPTIONS = None\ndef build():\n    return slices([1]).batch(OPTIONS.size)"
                                  << "int32 [?]";
        QTest::newRow("an empty global") << "OPTIONS = {}\ndef build():\n    return slices([1]).batch(OPTIONS['size'])"
                                         << "int32 [?]";
        QTest::newRow("a missing folder")
            << "def names(path):\n    if os.path.isdir(path):\n        return os.listdir(path)\n"
               "ds = slices([1]).batch(len(names('nowhere')))"
            << "int32 [?]";
        QTest::newRow("the lists of a text dataset")
            << "(texts, _), _ = tf.keras.datasets.imdb.load_data()\nprint(len(texts[0]), texts[0][:3], [n for n in "
               "texts[1]])\n"
               "ds = slices([1])"
            << "int32 []";
        QTest::newRow("an assertion") << "assert os.path.exists('nowhere')\nds = slices(os.listdir('nowhere'))"
                                      << "string []";
        QTest::newRow("pairs of paths")
            << "pairs = []\nfor name in os.listdir('nowhere'):\n    pairs.append((name, len(name)))\n"
               "ds = slices(([p[0] for p in pairs], [p[1] for p in pairs]))"
            << "(string [], int32 [])";
        QTest::newRow("TensorFlow 1's parameters")
            << "x = tf.nn.dropout(tf.reduce_sum(tf.ones([2, 3]), reduction_indices=1, keep_dims=True), 1.0)\n"
               "settings = tf.ConfigProto()\nsettings.gpu_options.allow_growth = True\n"
               "ds = slices(tf.squeeze(tf.expand_dims(x, dim=0), squeeze_dims=[0]))"
            << "float32 [1]";
    }

    void blamesNobodyForSuppliedValues() {
        QFETCH(QString, code);
        QFETCH(QString, type);
        const Report report = check(scriptOf(code));
        QCOMPARE(report.count(Severity::Error) + report.count(Severity::Warning), 0);
        QCOMPARE(typeOf(report), type);
    }

    void keepsErrorsThatAreTheScripts() {
        QCOMPARE(check(scriptOf("size = None\nds = slices([1]).batch(size)")).count(Severity::Error), 1);
        QCOMPARE(check(scriptOf("def build(seed=None):\n    return slices(5)")).count(Severity::Error), 1);
        QCOMPARE(check(scriptOf("x = tf.reduce_sum([1], keep_dims=True)")).count(Severity::Error), 1);
    }

    void saysWhatItCovers_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("text");
        const QString two = "rows = slices([1, 2])\ntrain, test = rows.take(1), rows.skip(1)\n";
        QTest::newRow("plots") << two + "import matplotlib.pyplot as plt\nfor x in train.take(1):\n    plt.plot(x)"
                               << "2 datasets checked";
        QTest::newRow("a model") << two + "layer = tf.keras.layers.Unheard(1)\nmodel = tf.keras.Sequential([layer])\n"
                                          "model.compile(tf.keras.optimizers.Adam())\nmodel.fit(train)"
                                 << "2 datasets checked; the model on line 6 was not";
        QTest::newRow("a model that is followed")
            << "rows = slices(([[1.0]], [1.0])).batch(1)\nmodel = tf.keras.Sequential([tf.keras.layers.Dense(1)])\n"
               "model.compile(tf.keras.optimizers.Adam(), 'mse')\nmodel.fit(rows)"
            << "1 dataset and 1 model checked";
        QTest::newRow("a call and a function")
            << two + "other.start()\ndef build():\n    return tf.data.Dataset.range(3)"
            << "2 datasets checked; the function build on line 6 and other.start on line 5 were not";
        QTest::newRow("a dataset") << "early = slices(other.rows())\nlate = slices([1])"
                                   << "1 dataset checked; the dataset early on line 3 was not";
        QTest::newRow("PyTorch") << "from torch.utils.data import DataLoader\nloader = DataLoader([1])"
                                 << "0 datasets checked; the PyTorch code that starts on line 3 was not";
    }

    void saysWhatItCovers() {
        QFETCH(QString, code);
        QFETCH(QString, text);
        QCOMPARE(QString::fromStdString(check(scriptOf(code)).coverage.text()), text);
    }

    void checksAndFixesEveryDataset() {
        const Script script =
            scriptOf("rows = tf.data.Dataset.range(1, 9).map(tf.range)\ntrain = rows.batch(4)\nval = rows.take(1)");
        QCOMPARE(check(script).diagnostics.at(0).code.name, "batch-shapes-differ");
        QCOMPARE(run(check(script), {}).count(Severity::Error), 1);
        QCOMPARE(check(script, {.output = "val"}).count(Severity::Error), 0);
        const Repair repaired = repair(script, {});
        QCOMPARE(repaired.applied.size(), 1u);
        QCOMPARE(check(repaired.applied[0].result).count(Severity::Error), 0);
    }
};

QTEST_GUILESS_MAIN(ScriptsUnfollowedTest)
#include "scripts_unfollowed_test.moc"
