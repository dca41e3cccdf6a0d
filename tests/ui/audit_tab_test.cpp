// The Audit tab, as a person uses it.
#include "core/base/files.h"
#include "tests/support/pictures.h"
#include "tests/ui/driver.h"

#include <QLabel>
#include <QProgressBar>
#include <QTest>

using namespace shapescope;
using testing::Driver;

class AuditTabTest : public QObject {
    Q_OBJECT

private slots:
    void aFolderIsAuditedAndRepaired() {
        Driver driver;
        testing::writePets(driver.scratch());
        const QString pets = QString::fromStdString(driver.scratch().path("pets"));
        driver.chooseMenu("File/Open a folder…");
        driver.chooseFile(pets);
        driver.showTab("Audit");
        driver.click("Audit all data");
        VERIFY_SAYS(driver.text("Audit"), "6 findings");
        driver.click("1 unreadable record");
        driver.click("Leave out 1 record");
        VERIFY_SAYS(driver.text("Audit"), "5 findings");
        driver.click("Normalise");
        QCOMPARE(driver.titles(), "Image files, Filter, Map, Map");
        driver.press("Ctrl+Z");
        QVERIFY(!driver.findButton("Normalise").isEnabled());
        driver.click("Audit again");

        driver.click("Export the audit");
        driver.chooseFile(pets + ".html");
        VERIFY_SAYS(readFile(pets.toStdString() + ".html").c_str(), "data:image/png;base64,");

        driver.click("1 record of val is also in train");
        VERIFY_SAYS(driver.text(pets + "/val/cat/leak.jpg"), "near copy");
        QLabel* link = driver.find(pets + "/train/cat/2.png").findChildren<QLabel*>().back();
        driver.click(*link, {8, 8});
        QVERIFY(!driver.look("Audit"));
        VERIFY_SAYS(driver.text("Inspector"), "cat/2.png");
    }

    void cancelLeavesNoVerdict() {
        Driver driver;
        driver.openText("long.py", "import tensorflow as tf\nds = tf.data.Dataset.range(10**10)\n");
        driver.showTab("Audit");
        QTest::mouseClick(&driver.findButton("Audit all data"), Qt::LeftButton);
        QTRY_VERIFY_WITH_TIMEOUT(driver.text("Audit").contains("Reading ds"), 60'000);
        QVERIFY(driver.look<QProgressBar>("Progress of the audit"));
        driver.click("Cancel");
        QVERIFY(!driver.look<QProgressBar>("Progress of the audit"));
        VERIFY_SAYS(driver.text("Audit"), "Audit the data before training");
    }
};

QTEST_MAIN(AuditTabTest)
#include "audit_tab_test.moc"
