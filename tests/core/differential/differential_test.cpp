#include "core/pipeline/scripts/trace_script.h"
#include "tests/support/running.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>

using namespace shapescope;

namespace {

enum class Verdict { Same, Refused, Wrong };

struct Judgement {
    Verdict verdict;
    std::string detail;
};

Judgement ofFault(const Fault& fault) {
    return {fault.code == code::Unsupported ? Verdict::Refused : Verdict::Wrong, fault.message};
}

/// Where both the dtype and the shape of a result are wrong, NumPy names the dtype.
bool isOfOperands(const Fault& fault) {
    return fault.code == code::DTypeMismatch || fault.code == code::BroadcastMismatch;
}

Judgement compared(const std::vector<Tensor>& values, const QJsonArray& expected) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        const QJsonObject wanted = expected[static_cast<qsizetype>(i)].toObject();
        Shape shape;
        for (const auto size : wanted["shape"].toArray())
            shape.append(size.toInteger());
        const QByteArray bytes = QByteArray::fromHex(wanted["bytes"].toString().toLatin1());
        const Tensor array =
            Tensor::over(*dtypeNamed(wanted["dtype"].toString().toStdString()), shape, Bytes(bytes.toStdString()));
        if (values[i].dtype() != array.dtype() || values[i].shape() != shape || values[i].bytes() != array.bytes())
            return {Verdict::Wrong,
                    fmt::format("result[{}] is {} {}, but should be {} {}", i, nameOf(values[i].dtype()),
                                valuesText(values[i], 40), nameOf(array.dtype()), valuesText(array, 40))};
    }
    return {std::ssize(values) == expected.size() ? Verdict::Same : Verdict::Wrong, "The number of results differs"};
}

Judgement judged(const QJsonObject& program) {
    const bool raises = program["raises"].toBool();
    const Plan plan =
        testing::planOf(program["code"].toString().toStdString() + (raises ? "" : "\nds = D.from_tensors(result)"));
    const std::vector<Finding>& findings = plan.trace().findings;
    if (const auto error = std::ranges::find(findings, Finding::Kind::Error, &Finding::kind); error != findings.end())
        return {raises && isOfOperands(error->fault) ? Verdict::Same : Verdict::Wrong, error->fault.message};
    if (raises)
        return {isFollowedWholly(plan) ? Verdict::Wrong : Verdict::Refused, "NumPy's error is not reported"};
    if (!plan.canRun(plan.output()))
        return findings.empty() ? Judgement{Verdict::Wrong, "It is refused without a reason"}
                                : ofFault(findings[0].fault);
    Judgement judgement{Verdict::Wrong, "There is no element"};
    try {
        Run run(plan.environment(), {});
        run.drain(*plan.dataset(plan.output(), run), 1, [&](const Element& element) {
            judgement =
                element.failure ? ofFault(*element.failure) : compared(element.components, program["arrays"].toArray());
            return true;
        });
    } catch (const Fault& fault) {
        return ofFault(fault);
    }
    return judgement;
}

} // namespace

/// Random programs that alias and change arrays and containers, and draw seeded numbers, give CPython's values to the
/// bit or are refused. SHAPESCOPE_DIFFERENTIAL_SEEDS="FIRST COUNT" draws other programs.
class DifferentialTest : public QObject {
    Q_OBJECT

private slots:
    void programsMeanWhatTheyMeanInPython() {
        const QStringList seeds = qEnvironmentVariable("SHAPESCOPE_DIFFERENTIAL_SEEDS", "0 300").split(' ');
        QProcess python;
        python.setProcessChannelMode(QProcess::ForwardedErrorChannel);
        python.start(qEnvironmentVariable("SHAPESCOPE_DIFFERENTIAL_PYTHON", "/usr/bin/python3"),
                     QStringList{"-B", SHAPESCOPE_SOURCE_DIR "/tests/core/differential/programs.py"} + seeds);
        QVERIFY(python.waitForFinished(-1));
        QCOMPARE(python.exitCode(), 0);

        std::map<Verdict, int> counts;
        std::map<std::string, int> refusals;
        while (python.canReadLine()) {
            const QJsonObject program = QJsonDocument::fromJson(python.readLine()).object();
            const auto [verdict, detail] = judged(program);
            if (++counts[verdict] <= 10 && verdict == Verdict::Wrong)
                qWarning("Seed %d: %s\n%s", program["seed"].toInt(), detail.c_str(),
                         qPrintable(program["code"].toString()));
            if (verdict == Verdict::Refused)
                ++refusals[detail];
        }
        for (const auto& [reason, count] : refusals)
            qInfo("%d refused: %s", count, reason.c_str());
        qInfo("%d same, %d refused, %d wrong", counts[Verdict::Same], counts[Verdict::Refused], counts[Verdict::Wrong]);
        QCOMPARE(counts[Verdict::Wrong], 0);
        QVERIFY(counts[Verdict::Same] >= seeds.back().toInt() * 90 / 100);
    }
};

QTEST_GUILESS_MAIN(DifferentialTest)
#include "differential_test.moc"
