// The values of a table arrive as they are written.
#include "core/base/files.h"
#include "tests/support/data_files.h"

using namespace shapescope;
using namespace shapescope::testing;
using namespace std::string_literals;

namespace {

const std::string tableStage = "format = 1\n[[stage]]\nop = 'table'\npath = 't.csv'\n";

} // namespace

class TableValuesTest : public QObject {
    Q_OBJECT

private slots:
    void aColumnHoldsItsValues_data() {
        QTest::addColumn<QString>("cells");
        QTest::addColumn<QString>("dtype");
        QTest::addColumn<QString>("values");
        const auto row = [](const char* name, const char* cells, const char* dtype, const char* values) {
            QTest::newRow(name) << cells << dtype << values;
        };
        row("short fractions", "0.1 2.50 1e-3", "float32", "0.1 2.5 0.001");
        row("printed from float32", "0.33333334 16777216", "float32", "0.33333334 16777216.0");
        row("cents", "1234567.89 0.01", "float64", "1234567.89 0.01");
        row("an id and a blank", "16777217 NA", "float64", "16777217.0 'NaN'");
        row("an id that float32 only prints", "123456790.0 1", "float64", "123456790.0 1.0");
        row("beyond the range of float32", "1e-50 1e50", "float64", "1e-50 1e+50");
        row("as NumPy saves them", "1.000000000000000056e-01 5.000000000000000000e-01", "float64", "0.1 0.5");
        row("long ids", "1234567890123456789 -1", "int64", "1234567890123456789 -1");
        row("long ids and a blank", "9007199254740993 NA", "string", "'9007199254740993' 'NA'");
        row("beyond int64", "18446744073709551615 1", "string", "'18446744073709551615' '1'");
        row("cents beyond float64", "123456789012345678.91 1", "string", "'123456789012345678.91' '1'");
        row("postcodes", "01234 90210", "string", "'01234' '90210'");
        row("hexadecimal", "0x1F 5", "string", "'0x1F' '5'");
    }

    void aColumnHoldsItsValues() {
        QFETCH(QString, cells);
        QFETCH(QString, dtype);
        QFETCH(QString, values);
        const Scratch folder;
        folder.write("t.csv", "value\n" + cells.replace(' ', '\n').toStdString());
        QCOMPARE(readingOf(folder, "t.csv").rows.remove("{'value':").remove('}'), values);
        VERIFY_HOLDS(elementsOf(folder, "t.csv"), "value " + dtype + " []");
    }

    void aLaterValueIsNeverRounded() {
        const Scratch folder;
        folder.write("t.csv", "a,b\n1.5,1234567.89\n");
        QCOMPARE(runProgram(folder, {"convert", "t.csv", "--output", "t.toml"}).status, 0);
        for (const auto& [cells, advice] : {std::pair("16777217,1", "tf.float64"),
                                            {"0.123456789,1", "tf.float64"},
                                            {"1e39,1", "tf.float64"},
                                            {"1,9007199254740993", "tf.int64"}}) {
            folder.write("t.csv", "a,b\n1.5,2\n"s + cells);
            const Reading reading = readingOf(folder, "t.toml");
            QCOMPARE(reading.rows, "");
            VERIFY_HOLDS(reading.said, "error: Line 3 ");
            VERIFY_HOLDS(reading.said, advice);
        }
    }

    void aDeclaredColumnRoundsWithAWarning() {
        const Scratch folder;
        folder.write("t.csv", "a\n1234567.89\n");
        const std::string declared = tableStage + "columns = { expr = \"{'a': tf.float32}\" }\n";
        folder.write("t.toml", declared);
        const Reading reading = readingOf(folder, "t.toml");
        QCOMPARE(reading.rows, "{'a':1234567.9}");
        VERIFY_HOLDS(reading.said, "warning: Line 2 has \"1234567.89\"");
        folder.write("t.toml", declared + "exact = false\n");
        QCOMPARE(readingOf(folder, "t.toml").said, "");
    }

    void anEncodingIsNamedAndNeverGuessed() {
        const Scratch folder;
        for (const auto& [bytes, encoding] :
             {std::pair("t\ncaf\xE9\n"s, "latin-1"), {"\xFF\xFEt\0\n\0c\0a\0f\0\xE9\0"s, "utf-16"}}) {
            folder.write("t.csv", bytes);
            folder.write("t.toml", tableStage);
            for (const char* file : {"t.csv", "t.toml"}) {
                const Reading refused = readingOf(folder, file);
                QCOMPARE(refused.rows, "");
                VERIFY_HOLDS(refused.said, "encoding = ");
            }
            folder.write("t.toml", tableStage + "encoding = '" + encoding + "'\n");
            QCOMPARE(readingOf(folder, "t.toml").rows, "{'t':'café'}");
        }
        folder.write("t.toml", tableStage + "encoding = 'ascii'\n");
        VERIFY_HOLDS(readingOf(folder, "t.toml").said, "is not in ascii: byte 0");
        folder.write("t.toml", tableStage + "encoding = 'morse'\n");
        VERIFY_HOLDS(readingOf(folder, "t.toml").said, "no encoding called \"morse\"");
    }

    void everyTextSurvivesCsvOutput_data() {
        QTest::addColumn<QString>("tensors");
        const QString texts =
            "['@a', \"'@a\", \"''=b\", \"'\", \"'tis\", \"'-2\", '-2', '007', 'NA', '', ' c ', 'd\\ne', '\\tf', "
            "'\\rg', 'h\"i', 'j,k;l|m', '=', '\\x01']";
        QTest::newRow("alone") << texts;
        QTest::newRow("in a tuple") << QString("(%1, %1)").arg(texts);
        QTest::newRow("beside numbers") << QString("{'=text': %1, 'n': tf.range(18, dtype=tf.int64) * 7}").arg(texts);
        QTest::newRow("like numbers, alone") << "['-2', '+1.50']";
        QTest::newRow("like numbers") << "{'text': ['1', '2.50'], 'n': [1, 2]}";
    }

    void everyTextSurvivesCsvOutput() {
        QFETCH(QString, tensors);
        const Scratch folder;
        folder.write("a.py",
                     "import tensorflow as tf\nds = tf.data.Dataset.from_tensor_slices(" + tensors.toStdString() + ")");
        QCOMPARE(runProgram(folder, {"run", "a.py", "--output", "t.csv"}).status, 0);
        QCOMPARE(runProgram(folder, {"run", "a.py", "--output", "before.jsonl"}).status, 0);
        folder.write("t.toml", tableStage);
        for (const char* file : {"t.csv", "t.toml"}) {
            QCOMPARE(runProgram(folder, {"run", file, "--output", "after.jsonl"}).status, 0);
            QCOMPARE(readFile(folder.path("after.jsonl")).c_str(), readFile(folder.path("before.jsonl")).c_str());
        }
    }

    void theApostrophesOfOtherFilesStay() {
        const Scratch folder;
        folder.write("t.csv", "text,n\n'@a,1\n\"'=b, c\",5\n");
        QCOMPARE(readingOf(folder, "t.csv").rows, "{'n':1,'text':''@a'} {'n':5,'text':''=b, c'}");
        folder.write("t.csv", "\"text\"\n\"'@a\"\n");
        folder.write("t.toml", tableStage + "formula_guard = false\n");
        QCOMPARE(readingOf(folder, "t.toml").rows, "{'text':''@a'}");
    }

    void aColumnMayBeNamedWithItsGuard() {
        const Scratch folder;
        folder.write("t.csv", "\"'=n\"\n7\n");
        folder.write("t.toml", tableStage + "columns = { expr = '''{\"'=n\": tf.int64}''' }\n");
        QCOMPARE(readingOf(folder, "t.toml").rows, "{''=n':7}");
    }
};

QTEST_GUILESS_MAIN(TableValuesTest)
#include "table_values_test.moc"
