#include "core/checks/files.h"

#include "core/base/text.h"
#include "core/formats/csv.h"

#include <charconv>

namespace shapescope::checks {
namespace {

/// For each field: 'n' for a number, 't' for other text, and ' ' if it is empty.
std::string patternOf(const std::vector<std::string>& row) {
    std::string pattern;
    for (const std::string& field : row) {
        const std::string_view text = trimmed(field);
        double number = 0;
        const bool isNumber =
            std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
        pattern += text.empty() ? ' ' : isNumber ? 'n' : 't';
    }
    return pattern;
}

} // namespace

Rows firstRows(const std::string& path, char delimiter, std::size_t count) {
    Rows rows;
    CsvRows reader(ByteReader(path, compressionOf(path)), {.delimiter = delimiter});
    while (rows.size() < count && reader.next()) {
        rows.emplace_back();
        for (const CsvField& field : reader.fields())
            rows.back().push_back(field.unescaped());
    }
    return rows;
}

FirstLine firstLineOf(const FlowStage& source, const Step& reader) {
    const Operand* given = reader.operand("field_delim") ? reader.operand("field_delim") : reader.operand("sep");
    const bool isStated = given && given->constant && given->constant->dtype() == DType::String &&
                          given->constant->size() == 1 && given->constant->stringAt().size() == 1;
    Rows rows;
    try {
        rows = firstRows(source.file, isStated ? given->constant->stringAt()[0] : ',', 2);
    } catch (const Error&) {
        return FirstLine::Unclear;
    }
    // pandas numbers the columns that have no names.
    if (rows.size() < 2 || rows[0].size() != rows[1].size() ||
        (rows[0].size() > 2 && rows[0][0] == "0" && rows[0][1] == "1" && rows[0][2] == "2"))
        return FirstLine::Unclear;
    const std::string above = patternOf(rows[0]);
    const std::string below = patternOf(rows[1]);
    if (below.find('n') == std::string::npos)
        return FirstLine::Unclear;
    return above == below                         ? FirstLine::Data
           : above.find('n') == std::string::npos ? FirstLine::Header
                                                  : FirstLine::Unclear;
}

} // namespace shapescope::checks
