// Ops on seeded odd arguments: whatever a script passes, the answer is a result or a diagnostic.
// SHAPESCOPE_ODD_SEED draws other calls.
#include "core/base/random.h"
#include "core/pipeline/library.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "core/trace/call.h"
#include "core/types/step.h"
#include "tests/support/fuzz_targets.h"
#include "tests/support/objects.h"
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

/// Memory that a child process shares with its parent.
template <typename T>
std::shared_ptr<T[]> sharedWithChildren(std::size_t count) {
    void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return {static_cast<T*>(memory), [count](T* items) { munmap(items, count * sizeof(T)); }};
}

/// Those that end in a crash, an escaping exception or a hang. They run in a process of their own, in which `prepare`
/// gets the position of each before it runs.
QString casualtiesAmong(
    const std::vector<std::string>& scripts, const Scratch& folder,
    const std::function<void(std::size_t)>& prepare = [](std::size_t) {}) {
    const auto shared = sharedWithChildren<std::size_t>(1);
    std::string casualties;
    for (std::size_t& next = shared[0]; next < scripts.size(); ++next) {
        if (fork() == 0) {
            const rlimit memory{1 << 30, 1 << 30};
            if (!SHAPESCOPE_SANITIZED)
                setrlimit(RLIMIT_DATA, &memory);
            for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGILL})
                std::signal(number, SIG_DFL);
            [&]() noexcept {
                for (; next < scripts.size(); ++next) {
                    alarm(120);
                    prepare(next);
                    feed("script", prelude + scripts[next], folder.folder());
                }
            }();
            _exit(0);
        }
        int status = 0;
        wait(&status);
        if (next < scripts.size())
            casualties += fmt::format("\n# status {}\n{}", status, scripts[next]);
    }
    return QString::fromStdString(casualties);
}

/// Ends in a mapped function, whose last statement calls the op and nothing else.
std::string oddCallOf(const Op& op, Random& random) {
    // No script gets hold of this object, which only its dataset calls.
    if (op.name == "Timeseries.__call__")
        return fmt::format("def make():\n    return tf.keras.utils.timeseries_dataset_from_array([1, 2, 3], {}, 2)\n"
                           "ds = make()\n",
                           oddArgument("[4, 5]", random));
    const std::string owner = op.name.substr(0, op.name.find('.'));
    const std::optional<std::string> object = owner == op.name ? std::nullopt : objectOfType(owner);
    std::string script = object             ? fmt::format("{}self = {}", objectDefinitions, *object)
                         : owner == op.name ? ""
                                            : "import " + owner;
    script += "\ndef call(_):\n";
    const std::vector<Parameter> parameters = parametersOf(op);
    std::vector<std::string> arguments;
    for (const Parameter& parameter : parameters) {
        const bool isObject = object && &parameter == parameters.data() && parameter.kind == Parameter::Kind::Ordinary;
        const bool isOptional = !parameter.defaultText.empty() || parameter.kind == Parameter::Kind::ExtraKeywords;
        if (isObject || (isOptional && (parameter.name == "name" || random.below(4) != 0)))
            continue;
        // Nothing positional can follow a keyword.
        if (parameter.kind == Parameter::Kind::ExtraPositional && !arguments.empty() &&
            arguments.back().find('=') != std::string::npos)
            continue;
        const std::string variable = fmt::format("argument{}", arguments.size());
        script += fmt::format("    {} = {}\n", variable, oddArgument(pick(oddValues, random), random));
        const bool isNamed = isOptional || parameter.kind == Parameter::Kind::KeywordOnly;
        arguments.push_back(isNamed ? fmt::format("{}={}", parameter.name, variable) : variable);
    }
    return fmt::format("{}    return {}{}\nds = tf.data.Dataset.range(1).map(call)\n", script,
                       object ? "self" + op.name.substr(owner.size()) : op.name,
                       op.use == Op::Use::Property ? "" : fmt::format("({})", fmt::join(arguments, ", ")));
}

/// From now on, this process sets `isReached` when the op is traced for a `return` of a script.
void watch(const Op& op, bool& isReached) {
    const_cast<Op&>(op).trace = [trace = op.trace, &isReached](Call& call) {
        const Span& span = call.site().span;
        isReached |= span && span.source->lineText(span.begin).starts_with("    return ") &&
                     span.begin > prelude.size() && !call.step()->outer;
        return trace(call);
    };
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
        const Scratch folder;
        writeFilesOfObjects(folder);
        std::vector<const Op*> ops;
        for (const Op& op : library().ops())
            ops.push_back(&op);
        // An odd argument may fail before the call, or lead to an overload, so an op gets several tries.
        for (int round = 0; round < 500 && !ops.empty(); ++round) {
            std::vector<std::string> scripts;
            for (const Op* op : ops)
                scripts.push_back(oddCallOf(*op, m_random));
            const auto isReached = sharedWithChildren<bool>(ops.size());
            requireNone(casualtiesAmong(scripts, folder, [&](std::size_t i) { watch(*ops[i], isReached[i]); }));
            std::erase_if(ops, [&](const Op*& op) { return isReached[&op - ops.data()]; });
        }
        for (const Op* op : ops)
            qWarning("%s is never reached. A method needs an object in tests/support/objects.cpp", op->name.c_str());
        QVERIFY(ops.empty());
    }
};

QTEST_GUILESS_MAIN(OddCallsTest)
#include "odd_calls_test.moc"
