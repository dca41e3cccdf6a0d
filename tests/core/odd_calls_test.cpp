// Ops on seeded odd arguments: whatever a script passes, the answer is a result or a diagnostic.
// SHAPESCOPE_ODD_SEED draws other calls.
#include "core/base/random.h"
#include "core/pipeline/library.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "tests/support/fuzz_targets.h"
#include "tests/support/recording.h"

#include <QFileInfo>
#include <QTest>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// In a traced function, `hidden` leaves a tensor's value and rank to the run, and `posing` states a false shape.
const std::string prelude =
    R"(import collections, copy, functools, glob, itertools, json, math, operator, os, random, re
import numpy as np
import tensorflow as tf
def hidden(x):
    x = tf.convert_to_tensor(x)
    return tf.cond(tf.random.uniform([]) < 2, lambda: x, lambda: tf.stack([x]))
def posing(x, real):
    x = tf.convert_to_tensor(x)
    y = hidden(tf.reshape(tf.tile(tf.reshape(x, [-1])[:1], [tf.reduce_prod(tf.constant(real, tf.int32))]), real))
    y.set_shape(x.shape)
    return y
)";

// clang-format off
const std::vector<std::string> oddValues{
    "None", "True", "0", "1", "-1", "2", "3", "2**31", "2**62", "-2**62", "0.5", "float('nan')", "float('inf')",
    "''", "'a'", "'a b,c'", "b'\\xff'", "[]", "[[]]", "[0]", "[-1]", "[1, 2]", "[2, 2, 3]", "[2**32, 2**32]", "[None]",
    "[[1, 2], [3, 4]]", "['a', 'b']", "()", "(1, 'a')", "{}", "{'a': 1}", "{1}", "iter([1])", "len", "lambda *a: a",
    "tf.int32", "tf.float16", "tf.string", "tf.bool", "tf.complex64", "tf.variant", "tf.TensorShape(None)",
    "tf.TensorSpec([2], tf.int32)", "np.zeros((0, 2))", "np.arange(6).reshape(2, 3)", "np.array(['a'])",
    "tf.constant(1)", "tf.constant(1.5)", "tf.constant('a')", "tf.zeros([0])", "tf.zeros([0, 2], tf.int64)",
    "tf.ones([2, 2, 3])", "tf.ones([2, 0, 3], tf.uint8)", "tf.ones([1] * 8)", "tf.ones([2], tf.float16)",
    "tf.ragged.constant([[1, 2], []])", "tf.ragged.constant([['a']])", "tf.sparse.from_dense([[0, 1]])",
    "tf.data.Dataset.range(2)"};
// clang-format on

const std::string& pick(const std::vector<std::string>& choices, Random& random) {
    return choices[random.below(choices.size())];
}

std::string oddArgument(std::string_view usual, Random& random) {
    switch (random.below(4)) {
    case 0:
        return fmt::format("posing({}, {})", usual,
                           pick({"[]", "[0]", "[1]", "[5]", "[2, 1]", "[3, 1, 2, 2]"}, random));
    case 1: return "hidden(" + pick(oddValues, random) + ")";
    default: return pick(oddValues, random);
    }
}

/// The script with one argument of one call replaced.
std::string withOddArgument(std::string script, Random& random) {
    const syntax::Module module = syntax::parseModule(std::make_shared<Source>(script));
    std::vector<Span> arguments;
    for (const auto& statement : module.body) {
        syntax::forEachExpression(*statement, [&](const syntax::Expression& expression) {
            if (const auto* call = expression.as<syntax::Call>())
                for (const syntax::Argument& argument : call->arguments)
                    arguments.push_back(argument.value->span);
        });
    }
    if (arguments.empty())
        return script;
    // What a case is about stands at its end.
    const Span& span = arguments[arguments.size() - 1 - random.below(1 + random.below(arguments.size()))];
    return script.replace(span.begin, span.end - span.begin, oddArgument(span.text(), random));
}

/// Those that end in a crash, an escaping exception or a hang. They run in a process of their own.
QString casualtiesAmong(const std::vector<std::string>& scripts, const Scratch& folder) {
    auto* next = static_cast<std::size_t*>(
        mmap(nullptr, sizeof(std::size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    std::string casualties;
    for (; *next < scripts.size(); ++*next) {
        if (fork() == 0) {
            const rlimit memory{1 << 30, 1 << 30};
            if (!SHAPESCOPE_SANITIZED)
                setrlimit(RLIMIT_DATA, &memory);
            for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGILL})
                std::signal(number, SIG_DFL);
            [&]() noexcept {
                for (; *next < scripts.size(); ++*next) {
                    alarm(120);
                    feed("script", prelude + scripts[*next], folder.folder());
                }
            }();
            _exit(0);
        }
        int status = 0;
        wait(&status);
        if (*next < scripts.size())
            casualties += fmt::format("\n# status {}\n{}", status, scripts[*next]);
    }
    munmap(next, sizeof *next);
    return QString::fromStdString(casualties);
}

} // namespace

class OddCallsTest : public QObject {
    Q_OBJECT

    Random m_random{static_cast<std::uint64_t>(qEnvironmentVariableIntValue("SHAPESCOPE_ODD_SEED"))};

    static void requireNone(const QString& casualties) {
        std::fputs(qUtf8Printable(casualties), stderr);
        QVERIFY(casualties.isEmpty());
    }

private slots:
    void recordedCalls_data() {
        QTest::addColumn<QString>("path");
        for (const QString& path : Recording::committed())
            QTest::newRow(qPrintable(QFileInfo(path).baseName())) << path;
    }
    void recordedCalls() {
        QFETCH(QString, path);
        const Recording recording(path);
        std::vector<std::string> scripts;
        for (const RecordedCase& recorded : recording.cases())
            scripts.push_back(withOddArgument(recorded.script.toStdString(), m_random));
        requireNone(casualtiesAmong(scripts, recording.folder()));
    }

    void everyOp() {
        std::vector<std::string> scripts;
        for (const Op& op : library().ops()) {
            std::vector<std::string> arguments;
            for (const Parameter& parameter : parametersOf(op))
                if (parameter.defaultText.empty() || (parameter.name != "name" && m_random.below(4) == 0))
                    arguments.push_back((parameter.defaultText.empty() ? "" : std::string(parameter.name) + "=") +
                                        oddArgument(pick(oddValues, m_random), m_random));
            const std::string name = op.name.starts_with("Dataset.") ? "tf.data." + op.name : op.name;
            scripts.push_back(
                fmt::format("ds = tf.data.Dataset.range(1).map(lambda _: {}({}))\n", name, fmt::join(arguments, ", ")));
        }
        requireNone(casualtiesAmong(scripts, Scratch()));
    }
};

QTEST_GUILESS_MAIN(OddCallsTest)
#include "odd_calls_test.moc"
