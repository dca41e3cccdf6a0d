#include "core/base/text.h"
#include "core/syntax/names.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <QDirIterator>
#include <QFile>
#include <QTest>

#include <algorithm>
#include <memory>
#include <random>
#include <string>

using namespace shapescope;
using namespace shapescope::syntax;

namespace {

SourcePtr sourceOf(const QString& text) {
    return std::make_shared<Source>(text.toStdString());
}

/// The expression's own text, with every part that has parts of its own between angle quotes.
std::string marked(const Expression& expression) {
    std::vector<const Expression*> parts;
    forEachChild(expression, [&](const Expression& part) { parts.push_back(&part); });
    std::string text(expression.span.text());
    std::ranges::sort(parts, std::greater(), [](const Expression* part) { return part->span.begin; });
    for (const Expression* part : parts)
        text.replace(part->span.begin - expression.span.begin, part->span.text().size(), marked(*part));
    return parts.empty() ? text : "«" + text + "»";
}

QString describe(const std::vector<SyntaxError>& errors) {
    std::vector<std::string> lines;
    for (const SyntaxError& error : errors)
        lines.push_back(std::to_string(error.span.line()) + ": " + error.message);
    return QString::fromStdString(joined(lines, "\n"));
}

QString listed(const Names& names) {
    return QString::fromStdString(joined(names, " "));
}

std::string everyConstruct() {
    QFile file(SHAPESCOPE_SOURCE_DIR "/tests/core/syntax/every_construct.txt");
    return file.open(QFile::ReadOnly) ? file.readAll().toStdString() : "(";
}

} // namespace

class SyntaxTest : public QObject {
    Q_OBJECT
private slots:
    void groupsByPrecedence_data() {
        QTest::addColumn<QString>("expected");
        for (const char* expected :
             {"««a - b» - «c * d»»", "«-«a ** «b ** «-c»»»»", "««not «a < b <= c»» or «d and e»»",
              "«a if b else «c if d else e»»", "««a | «b & «c << 1»»» not in d»", "«lambda x, y=1: «x + y»»",
              "«««a.b»(c, d=«-1»)»[««1:n», ...»]»", "«(«a + b») * c»", "«[«x * 2» for x in y if z]»",
              "«f'{«a + 1»:3d}'»", "«a, «*b»»"})
            QTest::newRow(expected) << QString(expected);
    }
    void groupsByPrecedence() {
        QFETCH(QString, expected);
        const ParsedExpression parsed = parseExpression(sourceOf(QString(expected).remove("«").remove("»")));
        QCOMPARE(describe(parsed.errors), "");
        QCOMPARE(QString::fromStdString(marked(*parsed.expression)), expected);
    }

    void readsEveryConstruct() {
        QCOMPARE(describe(parseModule(std::make_shared<Source>(everyConstruct())).errors), "");
    }

    void readsLiterals() {
        const auto parsed = parseExpression(sourceOf("'a\\n\\x41\\u00e9' r'\\n', b'\\xff\\0', 0x1F, 1_000, .5e1"));
        const Expressions& items = parsed.expression->to<Collection>().items;
        QCOMPARE(items[0]->to<String>().value, "a\nAé\\n");
        QCOMPARE(items[1]->to<String>().value, std::string("\xff\0", 2));
        QCOMPARE(items[2]->to<Number>().integer, 31);
        QCOMPARE(items[3]->to<Number>().integer, 1000);
        QCOMPARE(items[4]->to<Number>().real, 5.0);
    }

    void readsParameterLists() {
        const ExpressionPtr function = expressionIn("lambda a, perm=None, *, name=None: 0");
        const std::vector<Parameter>& parameters = function->as<Lambda>()->function.parameters;
        QCOMPARE(parameters.size(), 3U);
        QVERIFY(!parameters[0].defaultValue && parameters[1].defaultValue);
        QCOMPARE(parameters[2].kind, Parameter::Kind::KeywordOnly);
    }

    void goesOnAfterErrors_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("errors");
        QTest::addColumn<QString>("bound");
        QTest::newRow("open bracket") << "a = f(1,\nb = 2\n"
                                      << "1: This ( is never closed."
                                      << "a b";
        QTest::newRow("open string") << "a = 'x\nb = 2"
                                     << "1: This string is never closed."
                                     << "a b";
        QTest::newRow("several") << "a = 1 +\nb = f(1 2)\nc = 3"
                                 << "1: Expected a value before the end of the line.\n"
                                    "2: Expected `,` or `)`, but found \"2\"."
                                 << "a b c";
        QTest::newRow("header") << "def f(x)\n  return x\nb = 1"
                                << "1: Expected `:` before the end of the line."
                                << "f b";
        QTest::newRow("indent") << "a = 1\n  b = 2\n"
                                << "2: This line is indented, but no block starts above it."
                                << "a b";
        QTest::newRow("target") << "f() = 1\nb = 2"
                                << "1: A value cannot be assigned to this."
                                << "b";
        for (const char* link : {"(", "-", "a + ", "a if a else ", "lambda: "})
            QTest::newRow(link) << "a = " + QString(link).repeated(5000) + "1" +
                                       QString(")").repeated(*link == '(' ? 5000 : 0) + "\nb = 2"
                                << "1: This is nested or chained more than 300 levels deep."
                                << "a b";
    }
    void goesOnAfterErrors() {
        QFETCH(QString, text);
        const Module module = parseModule(sourceOf(text));
        QTEST(describe(module.errors), "errors");
        QTEST(listed(nameUse(module.body).bound), "bound");
    }

    void keepsSpansInsideDamagedText() {
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            std::string text = everyConstruct();
            for (int edit = 0; edit < 8; ++edit)
                text.replace(random() % text.size(), random() % 6, 1, "([{}])'\"\n :\\f\xff"[random() % 14]);
            const Module module = parseModule(std::make_shared<Source>(text));
            for (const SyntaxError& error : module.errors)
                QVERIFY(error.span.begin <= error.span.end && error.span.end <= text.size());
        }
    }

    void readsPythonsOwnLibrary() {
        const QStringList versions = QDir("/usr/lib").entryList({"python3.*"}, QDir::Dirs);
        if (versions.isEmpty())
            QSKIP("Python is not installed");
        int count = 0;
        for (QDirIterator files("/usr/lib/" + versions[0], {"*.py"}, QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            QFile file(files.next());
            // Python's own tests hold files with deliberate errors.
            if (file.fileName().contains("/test") || !file.open(QFile::ReadOnly))
                continue;
            const Module module = parseModule(std::make_shared<Source>(file.readAll().toStdString()));
            QVERIFY2(module.errors.empty(), qPrintable(file.fileName() + ":" + describe(module.errors)));
            ++count;
        }
        QVERIFY(count > 0);
        qInfo("%d files", count);
    }

    void listsFreeNames() {
        const auto lambda = parseExpression(sourceOf("lambda x, n=size: [tf.f(x, i, k=v) for i in range(n)]"));
        QCOMPARE(listed(freeNames(*lambda.expression)), "size range tf v");
        const Module module =
            parseModule(sourceOf("def f(a):\n global g\n g += b\n c, d[e] = a\n return lambda: c + h"));
        QCOMPARE(listed(freeNames(module.body[0]->to<FunctionDefinition>().function)), "g b d e h");
    }

    void givesTokensForHighlighting() {
        std::vector<TokenKind> kinds;
        for (const Token& token : tokenize(sourceOf("if x: f('a', 1) # why")).tokens)
            kinds.push_back(token.kind);
        using enum TokenKind;
        QCOMPARE(kinds, std::vector({Keyword, Name, Operator, Name, Operator, String, Operator, Number, Operator,
                                     Comment, Newline, End}));
    }
};

QTEST_GUILESS_MAIN(SyntaxTest)
#include "syntax_test.moc"
