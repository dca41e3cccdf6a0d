#include <QDir>
#include <QDirIterator>
#include <QFile>
#include <QRegularExpression>
#include <QTest>

namespace {

/// A layer may include itself and those before it.
const QStringList layers = {
    "core/base/",  "core/tensor/",   "core/simd/",   "core/syntax/", "core/formats/", "core/types/",
    "core/facts/", "core/graph/",    "core/trace/",  "core/ops/",    "core/engine/",  "core/stages/",
    "core/live/",  "core/pipeline/", "core/checks/", "core/audit/",  "core/inspect/", "ui/base/",
    "ui/look/",    "ui/charts/",     "ui/document/", "ui/editor/",   "ui/views/",     "ui/forms/",
    "ui/flow/",    "ui/live/",       "ui/learn/",    "ui/window/",   "app/"};

/// -1 for a path outside every layer.
qsizetype layerOf(const QString& path) {
    for (qsizetype layer = 0; layer < layers.size(); ++layer)
        if (path.startsWith(layers[layer]))
            return layer;
    return -1;
}

/// The headers directly in core/inspect. Its subfolders are private.
bool isDoor(const QString& path) {
    return path.startsWith("core/inspect/") && path.count('/') == 2 && path.endsWith(".h");
}

const QString evaluator = "core/trace/python/";

/// The evaluator sees no plugin, and what lies above core/trace sees only its values and what can be done with them.
bool crossesTheEvaluator(const QString& path, const QString& header) {
    static const QStringList offered = {
        "characters.h", "facts.h", "limits.h", "objects.h", "operations/operations.h", "unfollowed/written_files.h"};
    if (path.startsWith(evaluator))
        return header.startsWith("core/trace/plugins/");
    return !path.startsWith("core/trace/") && header.startsWith(evaluator) &&
           !offered.contains(header.mid(evaluator.size()));
}

/// Front ends see only the door and the two layers of plain values. So does the door, which keeps that true of
/// everything that a front end includes in turn.
bool mayInclude(const QString& path, const QString& header) {
    if (layerOf(header) < 0 || layerOf(header) > layerOf(path) || crossesTheEvaluator(path, header))
        return false;
    const bool isOutside = !path.startsWith("core/") || isDoor(path);
    return !isOutside || !header.startsWith("core/") || isDoor(header) || layerOf(header) <= layerOf("core/tensor/");
}

/// The includes of the file at `path`, counted from the repository's root, that break a rule.
QStringList forbiddenIncludes(const QString& path, const QString& source) {
    static const QRegularExpression include(R"(^\s*#\s*include\s*([<"])([^>"]+))", QRegularExpression::MultilineOption);
    static const QRegularExpression qtHeader("^(Q[A-Zt]|qcustomplot)");
    const bool mayUseQt = !path.startsWith("core/");
    QStringList found;
    for (const QRegularExpressionMatch& match : include.globalMatch(source)) {
        const QString header = match.captured(2);
        const bool isOurs = (match.captured(1) == "\"" || layerOf(header) >= 0) && !header.endsWith(".moc");
        const bool allowed = isOurs ? mayInclude(path, header) : mayUseQt || !header.contains(qtHeader);
        if (!allowed)
            found.append(path + " includes " + header);
    }
    return found;
}

} // namespace

class LayeringTest : public QObject {
    Q_OBJECT

private slots:
    void seesEachKindOfBreach() {
        const QString source = "#include \"core/base/text.h\"\n#include \"core/types/a.h\"\n#include <vector>\n"
                               "#include \"core/ops/b.h\"\n#include \"a.h\"\n#include <QString>\n";
        QCOMPARE(forbiddenIncludes("core/types/a.cpp", source),
                 QStringList({"core/types/a.cpp includes core/ops/b.h", "core/types/a.cpp includes a.h",
                              "core/types/a.cpp includes QString"}));
        QCOMPARE(forbiddenIncludes("core/inspect/detail/a.h", source),
                 QStringList({"core/inspect/detail/a.h includes a.h", "core/inspect/detail/a.h includes QString"}));
    }

    void keepsFrontEndsAtTheDoor() {
        const QString source =
            "#include \"core/base/a.h\"\n#include \"core/tensor/a.h\"\n#include \"core/inspect/a.h\"\n"
            "#include \"core/inspect/detail/a.h\"\n#include <core/types/a.h>\n";
        for (const QString path : {"ui/look/a.cpp", "app/cli/a.cpp", "core/inspect/b.h"})
            QCOMPARE(forbiddenIncludes(path, source),
                     QStringList({path + " includes core/inspect/detail/a.h", path + " includes core/types/a.h"}));
    }

    void keepsTheEvaluatorApart() {
        const QString source = "#include \"core/trace/python/runtime.h\"\n#include \"core/trace/python/objects.h\"\n"
                               "#include \"core/trace/plugins/keras.h\"\n";
        QCOMPARE(forbiddenIncludes("core/ops/a.cpp", source),
                 QStringList({"core/ops/a.cpp includes core/trace/python/runtime.h"}));
        QCOMPARE(forbiddenIncludes("core/trace/python/a.cpp", source),
                 QStringList({"core/trace/python/a.cpp includes core/trace/plugins/keras.h"}));
    }

    void theEvaluatorNamesNoFramework() {
        static const QRegularExpression framework(R"(\b(tf|np)\.|tensorflow|keras|autograph|numpy|torch)",
                                                  QRegularExpression::CaseInsensitiveOption);
        QDirIterator files(QDir(SHAPESCOPE_SOURCE_DIR).filePath(evaluator), QDir::Files, QDirIterator::Subdirectories);
        QVERIFY(files.hasNext());
        while (files.hasNext()) {
            QFile file(files.next());
            QVERIFY(file.open(QIODevice::ReadOnly));
            const QRegularExpressionMatch match = framework.match(QString::fromUtf8(file.readAll()));
            QVERIFY2(!match.hasMatch(), qPrintable(file.fileName() + " names " + match.captured()));
        }
    }

    void includesPointOneWay() {
        const QDir root(SHAPESCOPE_SOURCE_DIR);
        QStringList breaches;
        int filesRead = 0;
        for (const char* folder : {"core", "ui", "app"}) {
            QDirIterator files(root.filePath(folder), {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
            while (files.hasNext()) {
                QFile file(files.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                const QString path = root.relativeFilePath(file.fileName());
                if (layerOf(path) < 0)
                    breaches.append(path + " is in no layer");
                breaches += forbiddenIncludes(path, QString::fromUtf8(file.readAll()));
                ++filesRead;
            }
        }
        QVERIFY(filesRead > 0);
        QVERIFY2(breaches.isEmpty(), qPrintable("\n" + breaches.join("\n")));
    }
};

QTEST_GUILESS_MAIN(LayeringTest)
#include "layering_test.moc"
