// The sources of a folder are compiled as one unit. Two private functions of one name would silently overload each
// other there, and a call could change its meaning.

#include "core/base/files.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

namespace {

/// The functions that a formatted source defines in its anonymous namespaces.
QSet<QString> privateFunctions(const QString& source) {
    static const QRegularExpression block(R"((?ms)^namespace \{$(.*?)^\} // namespace$)");
    static const QRegularExpression literal(R"re((?s)R"(\w*)\(.*?\)\1")re");
    static const QRegularExpression definition(R"((?m)^(?!using|template|struct|class)[\w\[][^=(\n]*?[ *&](\w+)\()");
    QSet<QString> names;
    for (const QRegularExpressionMatch& hidden : block.globalMatch(QString(source).remove(literal))) {
        const QString code = hidden.captured(1);
        for (const QRegularExpressionMatch& function : definition.globalMatch(code))
            names.insert(function.captured(1));
    }
    return names;
}

/// As unite_by_folder has it.
QString unitOf(const QFileInfo& source) {
    static const QRegularExpression subfolder(
        "(/ui/[^/]+|/core/(trace/python|trace/plugins|pipeline|inspect|ops/python))/.*");
    return source.path().remove(0, qstrlen(SHAPESCOPE_SOURCE_DIR)).replace(subfolder, "\\1");
}

} // namespace

class UnityTest : public QObject {
    Q_OBJECT

private slots:
    void findsPrivateFunctions() {
        const QString source = "namespace {\n\nconst std::string& first(int a) {\n    return other(a);\n}\n"
                               "constexpr int limit = twice(2);\ntemplate <typename T>\nT second(T);\n\n"
                               "} // namespace\n\nint open() {}\n";
        QCOMPARE(privateFunctions(source), QSet<QString>({"first", "second"}));
    }

    void privateFunctionsDifferWithinAFolder() {
        QHash<QString, QString> definers;
        QStringList clashes;
        for (const char* root : {"/app", "/core", "/ui", "/tests/support"}) {
            QDirIterator sources(SHAPESCOPE_SOURCE_DIR + QString(root), {"*.cpp"}, QDir::Files,
                                 QDirIterator::Subdirectories);
            while (sources.hasNext()) {
                const QFileInfo file = sources.nextFileInfo();
                const std::string source = shapescope::readFile(file.filePath().toStdString());
                for (const QString& name : privateFunctions(QString::fromStdString(source))) {
                    QString& definer = definers[unitOf(file) + ' ' + name];
                    if (!definer.isEmpty())
                        clashes << name + " in " + file.filePath() + " and " + definer;
                    definer = file.fileName();
                }
            }
        }
        QVERIFY(definers.size() > 1000);
        QVERIFY2(clashes.isEmpty(), qPrintable(clashes.join('\n')));
    }
};

QTEST_GUILESS_MAIN(UnityTest)
#include "unity_test.moc"
