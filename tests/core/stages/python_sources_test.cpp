// Python inside a pipeline, and the stages that stand for what Keras is given.
#include "core/base/text.h"
#include "tests/support/running.h"

#include <QTest>

#include <set>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

Plan scriptPlan(const QString& code) {
    return planOf("import numpy as np, random, cv2, other\n"
                  "from sklearn import datasets, preprocessing\n"
                  "from tensorflow.keras.preprocessing import image, sequence, text\n"
                  "model = tf.keras.Sequential([tf.keras.layers.Identity()])\n"
                  "model.compile(loss=lambda y, p: tf.reduce_sum(p))\n" +
                  code.toStdString());
}

} // namespace

class PythonSourcesTest : public QObject {
    Q_OBJECT

private slots:
    void elements_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("elements");
        const auto row = [](const char* name, const QString& code, const char* elements) {
            QTest::newRow(name) << code << elements;
        };
        const QString ints = "\nds = D.from_generator(g, tf.int32)";
        const QString over = "\nds = D.range(%1).map(lambda x: tf.numpy_function(f, [x], tf.int64))";
        const QString mapped = over.arg(2), once = over.arg(1);
        row("one buffer filled anew",
            "def g():\n  b = np.zeros(1)\n  for i in range(2):\n    b[0] = i\n    yield b" + ints, "[1][0] [1][1]");
        row("an endless generator",
            "def g():\n  i = 0\n  while True:\n    i += 1\n    yield i" + ints + ".skip(11000).take(1)", "[]11001");
        row("state from pass to pass", "n = [0]\ndef g():\n  n[0] += 1\n  yield n[0]" + ints + ".repeat(3)",
            "[]1 []2 []3");
        row("an iterator that is used up", "items = iter([1, 2])\ng = lambda: items" + ints + ".repeat(2)", "[]1 []2");
        row("seeded draws", "np.random.seed(0)\ndef g():\n  yield np.random.randint(100)" + ints + ".repeat(2)",
            "[]44 []47");
        row("arguments",
            "def g(n):\n  yield from range(n)\nds = D.range(3).flat_map(lambda n: D.from_generator(g, tf.int32, "
            "args=[n]))",
            "[]0 []0 []1");
        row("a failure after some items", "def g():\n  yield 1\n  yield [][0]" + ints, "[]1 index-out-of-range");
        row("unknown code after some items", "def g():\n  yield 1\n  other.call()\n  yield 2" + ints,
            "[]1 unsupported");
        row("a variable that changes later", "n = 1\ndef g():\n  yield n" + ints + "\nn = 2", "unsupported");
        row("two generators with one state",
            "n = [0]\ndef g():\n  n[0] += 1\n  yield n[0]\nds = D.zip(D.from_generator(g, tf.int32), "
            "D.from_generator(g, tf.int32))",
            "unsupported");
        row("another shape", "ds = D.from_generator(lambda: [[1], [1, 2]], tf.int32, [1])", "[1][1] shape-mismatch");
        row("a list for a tuple", "ds = D.from_generator(lambda: [[1, 2]], (tf.int32, tf.int32))",
            "structure-mismatch");
        row("numpy_function", "f = lambda x: x * 3 if x else x - 1" + mapped, "[]-1 []3");
        row("py_function converts",
            "ds = D.range(1).map(lambda x: tf.py_function(lambda v: int(v.numpy()) + 1, [x], tf.uint8))", "[]1");
        row("numpy_function does not", "f = lambda x: x / 2" + once, "dtype-mismatch");
        row("too many results", "f = lambda x: (x, x)" + once, "structure-mismatch");
        row("a function that counts", "seen = []\ndef f(x):\n  seen.append(x)\n  return len(seen)" + once,
            "unsupported");
        row("a function that draws seeded numbers", "random.seed(1)\nf = lambda x: random.randint(0, 9)" + once,
            "unsupported");
        row("a function that draws from TensorFlow",
            "f = lambda x: tf.random.uniform([], 0, 9, tf.int64).numpy()" + once, "unsupported");
        row("arrays", "model.fit(np.arange(5), np.arange(5) * 2, batch_size=2, shuffle=False, validation_split=0.3)",
            "[2][0, 1][2][0, 2] [1][2][1][4]");
        row("an assigned dataset runs", "ds = D.range(1)\nmodel.predict(np.arange(5))", "[]0");
        row("a PyDataset",
            "class S(tf.keras.utils.PyDataset):\n  def __len__(self): return 10\n"
            "  def __getitem__(self, i): return [np.array([i])]\nmodel.predict(S())",
            "[1][0] [1][1] [1][2] [1][3] [1][4] [1][5] [1][6] [1][7] [1][8] [1][9]");
        row("a series",
            "model.fit(sequence.TimeseriesGenerator(np.arange(7), np.arange(7) * 10, 4, sampling_rate=2, stride=2))",
            "[2, 2][[0, 2], [2, 4]][2][40, 60]");
        row("a flow",
            "model.predict(image.ImageDataGenerator(rescale=0.5, preprocessing_function=lambda x: x + 1)"
            ".flow(np.full((1, 1, 1, 1), 4)))",
            "[1, 1, 1, 1][[[[2.5]]]]");
        row("a Tokenizer",
            "t = text.Tokenizer(4, oov_token='?')\nt.fit_on_texts(['a B, c!', 'b c c'])\n"
            "ds = D.from_tensors(sequence.pad_sequences(t.texts_to_sequences(['a b c', 'x'])))",
            "[2, 3][[1, 3, 2], [0, 0, 1]]");
        row("encoders",
            "y = ['b', 'a', 'b']\nds = D.from_tensors((preprocessing.LabelEncoder().fit_transform(y), "
            "preprocessing.LabelBinarizer().fit_transform(y)))",
            "[3][1, 0, 1][3, 1][[1], [0], [1]]");
    }

    void elements() {
        QFETCH(QString, code);
        QFETCH(QString, elements);
        const Plan plan = scriptPlan(code);
        // A second run must find nothing of the first.
        for (int run = 0; run < 2; ++run)
            QCOMPARE(QString::fromStdString(joined(ran(plan, {}, 20).texts, " ")), elements);
    }

    void types_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("type");
        const auto row = [](const char* name, const char* code, const char* type) {
            QTest::newRow(name) << code << type;
        };
        row("full batches", "model.fit(np.ones((64, 3)), np.arange(64))", "(float32 [32, 3], int64 [32])");
        row("a short batch", "model.fit(np.ones((65, 3)), np.arange(65))", "(float32 [?, 3], int64 [?])");
        row("batches for the steps", "model.predict(np.ones((60, 3)), steps=3)", "float32 [20, 3]");
        row("one batch", "model.train_on_batch(np.ones((5, 3)), np.arange(5))", "(float32 [5, 3], int64 [5])");
        row("unknown labels", "model.fit(np.ones((64, 3)), other.labels)", "float32 [32, 3]");
        row("a generator of unknown files",
            "def g():\n  for name in other.names:\n    x = np.empty((4, 5))\n"
            "    x[0] = other.load(name)\n    yield x, np.zeros(4, 'int32')\nmodel.fit(g())",
            "(float64 [?, 5], int32 [?])");
        row("lengths that vary", "model.fit((np.ones((2, n)), np.ones(2)) for n in (3, 4))",
            "(float64 [?, ?], float64 [?])");
        row("an absent folder", "image.ImageDataGenerator().flow_from_directory('absent', (4, 5), 'grayscale')",
            "(float32 [?, 4, 5, 1], float32 [?, ?])");
        row("a table", "image.ImageDataGenerator().flow_from_dataframe(other.table, classes=['a', 'b', 'c'])",
            "(float32 [?, 256, 256, 3], float32 [?, 3])");
        row("unknown texts",
            "t = text.Tokenizer()\nt.fit_on_texts(other.texts)\n"
            "ds = D.from_tensors(sequence.pad_sequences(t.texts_to_sequences(other.texts), 7))",
            "int32 [?, 7]");
        row("loaded images",
            "ds = D.from_tensors((image.img_to_array(image.load_img('a', 'grayscale', (3, 4))), "
            "cv2.resize(cv2.imread('a'), (3, 4))))",
            "(float32 [3, 4, 1], uint8 [4, 3, 3])");
        row("made-up data", "ds = D.from_tensor_slices(datasets.make_classification(9, n_features=6))",
            "(float64 [6], int64 [])");
    }

    void types() {
        QFETCH(QString, code);
        QFETCH(QString, type);
        const Plan plan = scriptPlan(code);
        QVERIFY(plan.typeOf(1));
        QCOMPARE(QString::fromStdString(plan.typeOf(1)->element.text()), type);
        QVERIFY(std::ranges::count(plan.trace().findings, Finding::Kind::Error, &Finding::kind) == 0);
    }

    void drawsDoNotDependOnThreads() {
        const Plan plan =
            scriptPlan("ds = D.range(100).map(lambda x: tf.numpy_function(np.random.rand, [], tf.float64))");
        const std::vector<std::string> texts = ran(plan, {.threads = 1}).texts;
        QCOMPARE(std::set(texts.begin(), texts.end()).size(), 100U);
        QVERIFY(ran(plan, {.threads = 4}).texts == texts);
    }

    void loopOverBatchesAsksNothing() {
        const Plan plan = scriptPlan("for x in D.range(50000).batch(2):\n  model.predict(x)");
        QCOMPARE(plan.stages().size(), 3U);
        QVERIFY(plan.trace().findings.empty());
    }

    void loopOfFitsIsOneStage() {
        QCOMPARE(scriptPlan("for i in range(9):\n  model.fit(np.ones((4, 2)), np.ones(4))").stages().size(), 1U);
    }
};

QTEST_GUILESS_MAIN(PythonSourcesTest)
#include "python_sources_test.moc"
