#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/table/formula_guard.h"
#include "core/inspect/auditing/trail.h"
#include "core/inspect/auditing/wording.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/writers/output_guard.h"

namespace shapescope {

std::string auditing::auditCsv(const Audit& audit) {
    std::string text = R"("finding","group","split","file","index","label","note")"
                       "\n";
    for (const AuditFinding& finding : audit.findings) {
        // Nothing is wrong with the records of a rare class.
        for (std::size_t group = 0; group < finding.groups.size() && finding.kind != AuditFinding::Kind::RareClass;
             ++group) {
            for (const ListedRecord& member : finding.groups[group].members) {
                const AuditRecord& record = audit.records[member.record];
                const bool hasIndex = record.place.unit != RecordPlace::Unit::File && record.place.index >= 0;
                text += joined({csvTextCell(nameOf(finding.kind)), std::to_string(group + 1),
                                csvTextCell(audit.splits[record.split].name), csvTextCell(record.place.file),
                                hasIndex ? std::to_string(record.place.index) : "", csvTextCell(record.label),
                                csvTextCell(member.note)},
                               ",") +
                        "\n";
            }
        }
    }
    for (const std::string& gap : audit.gaps)
        text += R"("incomplete",,"","",,"",)" + csvTextCell(gap) + "\n";
    return text;
}

void requireAuditOutput(const OpenFile& file, const std::string& path) {
    if (!isAmong(extensionOf(path), ".csv .html .htm"))
        throw Error(code::InvalidArgument, "An audit is written as .csv or .html, and not as {}", excerpt(path));
    const OutputGuard guard(path);
    guard.requireApartFromFileOf(file.subject());
    guard.requireApartFromInputsOf(planOf(file.outline()));
}

void saveAudit(const Audit& audit, const std::string& path) {
    requireAuditOutput(audit.trail->file, path);
    if (const OutputGuard guard(path); guard.replacesSomething()) {
        for (const auditing::Target& target : audit.trail->targets)
            guard.requireApartFromInputsOf(planOf(target.report()));
        for (const std::string& file : audit.trail->files)
            if (guard.isReplacing(file))
                throw guard.refusal(file);
    }
    writeFile(path, extensionOf(path) == ".csv" ? auditing::auditCsv(audit) : auditing::auditHtml(audit));
}

} // namespace shapescope
