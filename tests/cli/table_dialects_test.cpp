// How a table that is opened as FILE is found to be written: its delimiter, header, quotes, numbers and totals.
#include "core/base/files.h"
#include "tests/support/data_files.h"

using namespace shapescope;
using namespace shapescope::testing;
using namespace std::string_literals;

class TableDialectsTest : public QObject {
    Q_OBJECT

private slots:
    void tablesAsPeopleSaveThem_data();
    void tablesAsPeopleSaveThem();
    void flawsOfTablesAreNamed();
    void readsAndSays_data();
    void readsAndSays();
    void aLateStrayQuoteIsText();
    void totalsOfALargeTableAreFound();
    void whatIsLeftOutShowsInThePipeline();
};

void TableDialectsTest::tablesAsPeopleSaveThem_data() {
    QTest::addColumn<QByteArray>("text");
    const QByteArray clean = "id,size,town,label\n1,2.5,\"Lyon, F\",0\n2,,Ås,1\n3,4,5\" Rd,0\n";
    const auto changed = [&](const char* from, const char* to) { return QByteArray(clean).replace(from, to); };
    QTest::newRow("clean") << clean;
    QTest::newRow("mark and CRLF") << "\xEF\xBB\xBF" + changed("\n", "\r\n");
    QTest::newRow("carriage returns") << changed("\n", "\r");
    QTest::newRow("semicolons and decimal commas") << changed(",", ";").replace("; ", ", ").replace(".", ",");
    QTest::newRow("tabs") << changed(",", "\t").replace("\t ", ", ");
    QTest::newRow("spaces") << changed(",", ", ").replace("  ", " ");
    QTest::newRow("title") << "Towns\n\n" + clean;
    QTest::newRow("padded title") << "Towns,,,\nRows:,3,,\n,,,\n" + clean;
    QTest::newRow("empty rows") << changed("\n2", "\n\n  \n2") + ",,,\n\n";
    QTest::newRow("empty column") << changed("\n", ",\n");
    QTest::newRow("n/a") << changed(",,", ",n/a,").trimmed();
}

void TableDialectsTest::tablesAsPeopleSaveThem() {
    QFETCH(QByteArray, text);
    const Scratch folder;
    folder.write("my [1].CSV", text.toStdString());
    QCOMPARE(elementsOf(folder, "my [1].CSV"), "3 of 0/id int64 [] = [1,2,3]; 0/size float32 [] = [2.5,NaN,4]; "
                                               "0/town string [] = [Lyon, F,Ås,5\\ Rd]; 1 int64 [] = [0,1,0]");
}

void TableDialectsTest::flawsOfTablesAreNamed() {
    const Scratch folder;
    const auto said = [&](std::string_view text) {
        folder.write("t.csv", text);
        const Outcome outcome = runProgram(folder, {"run", "t.csv"});
        return outcome.out + outcome.errors;
    };
    folder.write("t.csv", "1,2.5\n3,4\n");
    QCOMPARE(elementsOf(folder, "t.csv"), "2 of column_1 int64 [] = [1,3]; column_2 float32 [] = [2.5,4]");
    folder.write("t.csv", "1,,,\n2,3,4,5\n6,7,8,9\n");
    QVERIFY(elementsOf(folder, "t.csv").startsWith("3 of column_1 int64 [] = [1,2,6]"));
    folder.write("t.csv", "land,2019,2020\nFR,1,2\nDE,3,4\n");
    QCOMPARE(elementsOf(folder, "t.csv"),
             "2 of 2019 int64 [] = [1,3]; 2020 int64 [] = [2,4]; land string [] = [FR,DE]");
    VERIFY_HOLDS(said("a,b\n1,\"x\"\n2,\"y"), "Line 3 of ");
    VERIFY_HOLDS(said("a,b,c\n1,2,3\n4,5,6\n7,8"), "Line 4 of ");
    VERIFY_HOLDS(said("a,b\n1,2\n3,#DIV/0!\n5,6\n7,8\n"), "line 3 has ");
    VERIFY_HOLDS(said("a,b\nx,2\ny,3\nTotal,9\n"), "Line 4 of t.csv looks like a row of totals");
    VERIFY_HOLDS(said("a,b\n1,caf\xE9\n"), "not in UTF-8");
    VERIFY_HOLDS(said("\xFF\xFE"
                      "a\0,\0b\0"s),
                 "UTF-16");
    shell(folder, "seq 9000 | gzip | head -c 9000 >cut.csv.gz");
    VERIFY_HOLDS(elementsOf(folder, "cut.csv.gz"), "cut.csv.gz is cut off");
}

void TableDialectsTest::readsAndSays_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("rows");
    // Empty if nothing may be said.
    QTest::addColumn<QString>("said");
    const auto row = [](const char* name, const char* text, const char* rows, const char* said = "") {
        QTest::newRow(name) << QByteArray(text) << rows << said;
    };
    row("points between thousands", "k;n\na;1.200\nb;950\n", "{'k':'a','n':1200} {'k':'b','n':950}", "thousands");
    row("points and commas", "k;n\na;1.200,50\nb;9,25\n", "{'k':'a','n':1200.5} {'k':'b','n':9.25}");
    row("another column decides", "m;n\n2,5;1.234\n", "{'m':2.5,'n':1234}", "1.234");
    row("commas between thousands", "k,n\na,\"1,234.5\"\nb,7\n", "{'k':'a','n':1234.5} {'k':'b','n':7.0}");
    row("spaces between thousands", "k;n\na;1\u00A0234,5\nb;7\n", "{'k':'a','n':1234.5} {'k':'b','n':7.0}");
    row("three decimals", "m;n\n1.234;0.5\n", "{'m':1.234,'n':0.5}");
    row("either", "k;n\na;1.234\nb;5.678\n", "{'k':'a','n':'1.234'} {'k':'b','n':'5.678'}", "decimal or thousands");
    row("an address", "ip,n\n192.168.100.200,1\n", "{'ip':'192.168.100.200','n':1}");

    row("numbered columns", "0,1\n0.5,0.25\n0.75,3.5\n", "{'0':0.5,'1':0.25} {'0':0.75,'1':3.5}", "header to false");
    row("and an index", ",0,1\n0,5,7\n1,3,9\n", "{'0':5,'1':7} {'0':3,'1':9}", "index column");
    row("a series", ",0\n0,0.5\n1,0.25\n", "{'0':0.5} {'0':0.25}", "index column");
    row("an index that tells more", ",a\n7,x\n2,y\n", "{'a':'x','column_1':7} {'a':'y','column_1':2}");
    row("and a label", "0,label\n0.5,1\n0.25,0\n", "{'0':0.5,'label':1} {'0':0.25,'label':0}", "header");
    row("numbered or not", "0,1,2\n7,3,9\n", "{'0':7,'1':3,'2':9}", "warning: Line 1");
    row("a count", "0,1\n2,3\n", "{'column_1':0,'column_2':1} {'column_1':2,'column_2':3}");

    row("sentences", "Go.\tVe.\nRun!\tCorre!\n",
        "{'column_1':'Go.','column_2':'Ve.'} {'column_1':'Run!','column_2':'Corre!'}");
    row("named texts", "text\tauthor\nhi\tAnn\n", "{'author':'Ann','text':'hi'}");
    row("words", "dog\tHund\ncat\tKatze\n",
        "{'column_1':'dog','column_2':'Hund'} {'column_1':'cat','column_2':'Katze'}", "set header to true");
    row("stray quotes that pair up", "1\t\"So\n0\tbe it\"\n",
        R"({'column_1':1,'column_2':'\'So'} {'column_1':0,'column_2':'be it\''})");
    row("quotes that are meant", "t\tn\n\"a \"\"b\"\"\"\t1\n\"c\nd\"\t5\n",
        R"({'n':1,'t':'a \'b\''} {'n':5,'t':'c\u000ad'})");

    const char* body = "{'k':'a','n':12} {'k':'b','n':5} {'k':'c','n':4}";
    row("totals", "k,n\na,12\nb,5\nc,4\nTotal sales,21\n", body, "line 5");
    row("totals by any name", "k,n\na,12\nb,5\nc,4\nKaikki,21\n", body, "skip_footer");
    row("totals among other rows", "k,n\na,12\nb,5\nc,4\nAverage,7\n,21\n\nSource: us\n", body, "3 rows");
    row("totals first", "k,n\nSum,21\na,12\nb,5\nc,4\n", body, "skip_after_header");
    row("totals of two rows", "k,m,n\na,10.5,20\nb,3.25,7\nBoth,13.75,27\n",
        "{'k':'a','m':10.5,'n':20} {'k':'b','m':3.25,'n':7}", "line 4");
    row("totals above more numbers", "k,n\na,1\nb,4\nTotal,5\nc,2\n",
        "{'k':'a','n':1} {'k':'b','n':4} {'k':'Total','n':5} {'k':'c','n':2}", "warning: Line 4");
    row("a name alone", "k,n\na,12\nTotal Recall,5\n", "{'k':'a','n':12} {'k':'Total Recall','n':5}");
    row("a sum by chance", "k,n\na,1\nb,2\nc,3\n", "{'k':'a','n':1} {'k':'b','n':2} {'k':'c','n':3}");
    row("perhaps by chance", "n\n1\n2\n4\n7\n", "{'n':1} {'n':2} {'n':4} {'n':7}", "Set skip_footer to 1");

    row("label before y", "y,Label,category\n1,2,3\n", "{'category':3,'y':1,'Label':2}");
    row("target before category", "target,category\n1,2\n", "{'category':2,'target':1}");
    row("y or category", "y,category\n1,2\n", "{'category':2,'y':1}", "argument label");
    row("y as an axis", "x,y,z\n1,2,3\n", "{'x':1,'y':2,'z':3}");
}

void TableDialectsTest::readsAndSays() {
    QFETCH(QByteArray, text);
    QFETCH(QString, rows);
    QFETCH(QString, said);
    const Scratch folder;
    folder.write("t.csv", text.toStdString());
    const Reading reading = readingOf(folder, "t.csv");
    QCOMPARE(reading.rows, rows);
    QVERIFY2(said.isEmpty() ? reading.said.isEmpty() : reading.said.contains(said), qPrintable(reading.said));
}

void TableDialectsTest::aLateStrayQuoteIsText() {
    const Scratch folder;
    const std::string start = "text\tn\n" + QByteArray("fine\t1\n").repeated(300).toStdString();
    folder.write("t.tsv", start);
    QCOMPARE(runProgram(folder, {"convert", "t.tsv", "--output", "early.toml"}).status, 0);
    folder.write("t.tsv", start + "\"Best\" film\t0\n");
    QVERIFY(readingOf(folder, "t.tsv").rows.endsWith(R"({'n':0,'text':'\'Best\' film'})"));
    folder.write("t.tsv", start + "\"One\t0\ntwo\"\t1\n");
    VERIFY_HOLDS(readingOf(folder, "early.toml").said, "error: A quote on line 302");
}

void TableDialectsTest::totalsOfALargeTableAreFound() {
    const Scratch folder;
    const std::string rows = QByteArray("a long name for a row,3\n").repeated(4'000).toStdString();
    folder.write("t.csv", "k,n\n" + rows + "Everything,12000\n");
    QVERIFY(elementsOf(folder, "t.csv").startsWith("4000 of"));
    folder.write("t.csv", "k,n\n" + rows + "Outlier,11999\n");
    QVERIFY(elementsOf(folder, "t.csv").startsWith("4001 of"));
}

void TableDialectsTest::whatIsLeftOutShowsInThePipeline() {
    const Scratch folder;
    folder.write("t.csv", "k,n\na,12\nb,5\nTotal,17\n");
    QCOMPARE(runProgram(folder, {"convert", "t.csv", "--output", "t.toml"}).status, 0);
    VERIFY_HOLDS(QString::fromStdString(readFile(folder.path("t.toml"))), "skip_footer = 1");
    const std::string stage = "format = 1\n[[stage]]\nop = 'table'\npath = 't.csv'\n";
    folder.write("t.toml", stage);
    VERIFY_HOLDS(readingOf(folder, "t.toml").said, "warning: Line 4 of t.csv looks like a row of totals");
    folder.write("t.toml", stage + "skip_footer = 0\n");
    const Reading reading = readingOf(folder, "t.toml");
    QVERIFY(reading.rows.endsWith("{'k':'Total','n':17}"));
    QCOMPARE(reading.said, "");
}

QTEST_GUILESS_MAIN(TableDialectsTest)
#include "table_dialects_test.moc"
