#include "core/base/text.h"
#include "core/graph/first_rows.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/inspect.h"
#include "tests/support/running.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

constexpr Index firstRows = 5;
/// An array of 50 MB that takes no time to trace.
constexpr auto largeArray = "import numpy as np\n"
                            "x = np.arange(2_000.0).reshape(-1, 1, 1) + np.arange(3_136.0).reshape(56, 56)\n";

/// The elements of `ds`, or why and on which line of the code they are refused.
QString outcomeOf(const QString& code, std::uint64_t seed = 0) {
    const Plan plan(
        Script{"test.py", "import random, numpy as np, tensorflow as tf; D = tf.data.Dataset; " + code.toStdString()},
        {.seed = seed});
    const auto refusal = [](const Fault& fault) {
        return QString::fromStdString(fmt::format("{} on line {}", fault.code.name, fault.span.line()));
    };
    if (!plan.canRun(plan.output()))
        for (const Finding& finding : plan.trace().findings)
            if (finding.kind != Finding::Kind::Note)
                return refusal(finding.fault);
    try {
        const Result result = ran(plan);
        return result.failures.empty() ? QString::fromStdString(joined(result.texts, " "))
                                       : refusal(*result.failures[0]);
    } catch (const Fault& fault) {
        return refusal(fault);
    }
}

std::vector<std::string> firstElements(const Dataset& dataset, const Plan& plan) {
    std::vector<std::string> elements;
    Run(plan.environment(), {}).drain(dataset, firstRows, [&](const Element& element) {
        for (const Tensor& component : element.components)
            elements.push_back(component.shape().text() + std::string(component.bytes().view()));
        return true;
    });
    return elements;
}

} // namespace

/// What the comparisons with CPython and TensorFlow cannot show: refusals, unseeded draws, and what is left uncomputed.
class ArraysTest : public QObject {
    Q_OBJECT

private slots:
    void unknownValuesAreRefused_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<int>("line");
        const auto row = [](const char* name, const char* code, int line) { QTest::newRow(name) << code << line; };
        row("a view of an array that gets unknown values", "import lib; a = np.ones(4); x = a[:2]\na += lib.noise()",
            2);
        row("an unknown position", "import lib; a = np.ones(4); x = a[:2]\na[lib.position()] = 0", 2);
        row("a reshape that may be a view", "x = np.ones((2, 3)).T * 2; b = x.reshape(-1)\nb += 1", 2);
        row("text that may be cut", "x = np.array(['a', 'b'])\nx[0] = 'long'", 2);
        row("a draw that is not reproduced", "r = np.random.default_rng(1)\nx = r.standard_normal(3, np.float32)", 2);
        row("what follows such a draw", "r = np.random.default_rng(1)\nr.beta(0.5, 2)\nx = r.permutation(4)", 2);
        row("a seed that is text", "x = [1, 2, 3]\nrandom.seed('text')\nx = random.sample(x, 2)", 2);
        row("an unknown seed", "import lib; x = np.arange(4)\nnp.random.seed(lib.seed())\nnp.random.shuffle(x)", 2);
        row("a slice of a variable", "x = tf.Variable([1, 2])\nx[0].assign(5)", 2);
        row("a variable that a graph changes", "x = tf.Variable([1])\ntf.function(lambda: x.assign_add([1]))()", 2);
    }
    void unknownValuesAreRefused() {
        QFETCH(QString, code);
        QFETCH(int, line);
        QCOMPARE(outcomeOf(code + "\nds = D.from_tensor_slices(x)"), QString("unsupported on line %1").arg(line));
    }

    void aCounterInAMappedFunctionIsRefused() {
        QCOMPARE(outcomeOf("v = tf.Variable(0)\nds = D.range(3).map(lambda x: v.assign_add(1))"),
                 "unsupported on line 2");
    }

    void aNewSeedEndsWhatWasUnknown() {
        QCOMPARE(outcomeOf("random.seed('text'); random.seed(1); ds = D.from_tensors(random.randint(0, 99))"), "[]17");
    }

    void unseededDrawsFollowTheRunAndKeepPairs_data() {
        QTest::addColumn<QString>("shuffle");
        QTest::newRow("np.random")
            << "s = np.random.get_state(); np.random.shuffle(x); np.random.set_state(s); np.random.shuffle(y)";
        QTest::newRow("random") << "s = random.getstate(); random.shuffle(x); random.setstate(s); random.shuffle(y)";
        QTest::newRow("a drawn seed")
            << "s = random.randrange(10**6)\nfor a in (x, y): np.random.default_rng(s).shuffle(a)";
        QTest::newRow("sklearn") << "import sklearn.utils; x, y = sklearn.utils.shuffle(x, y)";
    }
    void unseededDrawsFollowTheRunAndKeepPairs() {
        QFETCH(QString, shuffle);
        const QString code = "x, y = np.arange(20), np.arange(20)\n" + shuffle + "\nds = D.from_tensors(%1)";
        QCOMPARE(outcomeOf(code.arg("x"), 1), outcomeOf(code.arg("y"), 1));
        QVERIFY(outcomeOf(code.arg("x"), 1) != outcomeOf(code.arg("x"), 2));
    }

    void aCheckComputesOnlyTheFirstRows_data() {
        QTest::addColumn<QString>("code");
        QTest::newRow("NumPy") << "x = np.repeat(np.pad(x, ((0, 0), (2, 2), (2, 2)))[..., None], 2, -1)[:-9]; x /= 255";
        QTest::newRow("TensorFlow")
            << "x = tf.image.grayscale_to_rgb(tf.image.resize(tf.expand_dims(x, 3), [40, 40]))[-50::2, 1:]";
        QTest::newRow("shuffled")
            << "np.random.shuffle(x); x = tf.gather(x.reshape(-1, 28, 112), [7, 3, 1, 1_999, 5, 0])";
        QTest::newRow("joined")
            << "x = np.stack([x, -x], -1); x = np.concatenate([x[:2], x[::-1]]).transpose(0, 3, 1, 2)";
        QTest::newRow("across rows") << "x = np.cumsum(x - x.mean(0), 0)";
        QTest::newRow("turned") << "x = np.pad(np.flip(x, 0), ((1, 0), (0, 0), (0, 0)))";
    }
    void aCheckComputesOnlyTheFirstRows() {
        QFETCH(QString, code);
        const Report report =
            check(Script{"test.py", largeArray + code.toStdString() + "\nds = tf.data.Dataset.from_tensor_slices(x)"});
        const Plan& plan = planOf(report);
        const Symbol& dataset = plan.stage(plan.output()).dataset;
        QCOMPARE(report.count(Severity::Error), 0);
        QVERIFY(!dataset.computed());

        const std::optional<Tensor> start = withFirstRows(dataset, firstRows, plan.environment());
        QVERIFY(start);
        QVERIFY(firstElements(*start->object<Dataset>(), plan) ==
                firstElements(*plan.dataset(plan.output(), plan.environment()), plan));
    }

    void aCheckFindsFaultsInTheFirstRowsOfAHugeArray() {
        const Report report =
            check(Script{"test.py", "import numpy as np\n"
                                    "x = np.arange(60_000.0).reshape(-1, 1, 1, 1) + np.zeros((40, 40, 3))\n"
                                    "ds = tf.data.Dataset.from_tensor_slices(x / 0)\n"
                                    "ds = ds.map(lambda x: tf.debugging.check_numerics(x, 'pixels'))"});
        QCOMPARE(report.count(Severity::Error), 1);
        QVERIFY(!planOf(report).stage(1).dataset.computed());
    }
};

QTEST_GUILESS_MAIN(ArraysTest)
#include "arrays_test.moc"
