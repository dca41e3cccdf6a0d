#include "core/base/text.h"
#include "core/formats/table/dialect_inference.h"
#include "core/formats/table/rows.h"

// Telling the decimal mark from the one between thousands.

namespace shapescope {
namespace {

/// What the cells of one column say about a mark: the point or the comma.
struct MarkEvidence {
    /// Cells that are numbers only if it is the decimal mark: 2.5, or 1,200.50 and 1,200,000 for the point.
    Index decimal = 0;
    /// The first cell such as 1.200, which is a number either way.
    std::optional<TableExcerpt> open;
    /// One of those ends in a zero.
    bool isZeroFilled = false;
};

/// 192.168.100.200 is no number, though its points stand where those between thousands would.
bool isIpAddress(std::string_view cell) {
    const auto isByte = [](std::string_view part) { return part.size() < 3 || (part.size() == 3 && part <= "255"); };
    return std::ranges::count(cell, '.') == 3 && std::ranges::all_of(split(cell, '.'), isByte);
}

struct ColumnEvidence {
    MarkEvidence point, comma;
    Index numbers = 0, texts = 0;
    bool hasSmallIntegers = false, hasLargeIntegers = false;
    /// A mark between thousands that cannot be meant as anything else.
    char grouping = 0;

    void add(std::string_view cell, Index line) {
        if (isMissingNumber(cell))
            return;
        const auto readsWith = [&](char decimal, char thousands) {
            return Numeral::of(NumberFormat{decimal, thousands}.normalized(cell, m_buffer));
        };
        const std::optional<Numeral> plain = Numeral::of(cell);
        ++numbers;
        if (plain && plain->isInteger) {
            (plain->lowestPlace + plain->digits > 3 ? hasLargeIntegers : hasSmallIntegers) = true;
        } else if (plain && (point.decimal > 0 || cell.find('.') == std::string_view::npos)) {
            point.decimal += point.decimal > 0;
        } else if (const bool byPoint = readsWith('.', ',').has_value(), byComma = readsWith(',', '.').has_value();
                   byPoint && byComma) {
            MarkEvidence& mark = plain ? point : comma;
            mark.isZeroFilled |= cell.ends_with('0');
            if (!mark.open)
                mark.open = {line, std::string(cell)};
        } else if (byPoint || (byComma && !isIpAddress(cell))) {
            ++(byPoint ? point : comma).decimal;
            if (cell.find(byPoint ? ',' : '.') != std::string_view::npos)
                grouping = byPoint ? ',' : '.';
        } else if (!addSpaced(cell)) {
            --numbers;
            ++texts;
        }
    }

    /// Whoever writes 1.200 for a fraction writes 950.000, and not 950.
    bool suggestsThousands(const MarkEvidence& mark) const {
        return mark.open && mark.isZeroFilled && hasSmallIntegers && !hasLargeIntegers;
    }

private:
    /// 1 200,5 or 1'200.5. With plain spaces and no fraction it may be a telephone number.
    bool addSpaced(std::string_view cell) {
        for (const NumberFormat format : {NumberFormat{',', ' '}, {'.', ' '}, {'.', '\''}}) {
            if (const std::optional<Numeral> numeral = Numeral::of(format.normalized(cell, m_buffer))) {
                (format.decimal == '.' ? point : comma).decimal += !numeral->isInteger;
                if (!numeral->isInteger || cell.find(' ') == std::string_view::npos)
                    grouping = format.thousands;
                return true;
            }
        }
        return false;
    }

    std::string m_buffer;
};

struct NamedEvidence {
    std::string name;
    ColumnEvidence cells;
};

/// Of the columns that mostly hold numbers.
std::vector<NamedEvidence> evidenceIn(const std::string& path, const TableDialect& dialect, Index mostFields) {
    TableRows rows(path, dialect);
    std::vector<NamedEvidence> columns;
    for (const std::string& name : rows.names())
        columns.push_back({name});
    try {
        for (Index fields = 0; fields < mostFields && rows.nextOfAnyWidth(); fields += std::ssize(columns))
            for (std::size_t i = 0; i < columns.size() && rows.fields().size() >= columns.size(); ++i)
                if (ColumnEvidence& cells = columns[i].cells; cells.texts < 100 || cells.numbers > 0)
                    cells.add(rows.fields()[i].text, rows.line());
    } catch (const Error&) {
        // Reading meets it again, and names it.
    }
    std::erase_if(columns, [](const NamedEvidence& column) { return column.cells.numbers <= column.cells.texts; });
    return columns;
}

Error ambiguity(const std::string& column, const TableExcerpt& cell, char mark, std::string_view reading) {
    return Error(code::NotANumber, "The column {} is read as {}: {} on line {} may be a fraction or count thousands",
                 excerpt(column), reading, excerpt(cell.text), grouped(cell.line))
        .helping(fmt::format("Set either decimal or thousands to \"{}\"{}", mark,
                             reading == "text" ? ", and give the column a number's dtype in columns" : ""));
}

/// No cell decides, so the habits of the programs that write this delimiter do, or else nothing.
void decideByHabit(const std::vector<NamedEvidence>& columns, InferredDialect& inferred) {
    TableDialect& dialect = inferred.dialect;
    for (const auto& [name, cells] : columns) {
        if (dialect.delimiter == ';' && cells.suggestsThousands(cells.point))
            dialect.numbers = {',', '.'};
        else if (dialect.delimiter == ',' && cells.suggestsThousands(cells.comma))
            dialect.numbers = {'.', ','};
    }
    if (dialect.numbers != NumberFormat())
        return;
    for (const auto& [name, cells] : columns) {
        const bool isOpen = cells.comma.open || (cells.point.open && dialect.delimiter == ';');
        if (isOpen) {
            inferred.ambiguousColumns.push_back(name);
            inferred.ambiguities.push_back(cells.comma.open ? ambiguity(name, *cells.comma.open, ',', "text")
                                                            : ambiguity(name, *cells.point.open, '.', "text"));
        } else if (cells.suggestsThousands(cells.point)) {
            inferred.ambiguities.push_back(ambiguity(name, *cells.point.open, '.', "fractions"));
        }
    }
}

} // namespace

void inferNumberFormat(const std::string& path, Index mostFields, InferredDialect& inferred) {
    const std::vector<NamedEvidence> columns = evidenceIn(path, inferred.dialect, mostFields);
    Index points = 0, commas = 0;
    for (const auto& [name, cells] : columns) {
        // Whoever groups thousands does so in all the numbers of a column.
        points += cells.point.decimal + (cells.point.open && cells.hasLargeIntegers);
        commas += cells.comma.decimal + (cells.comma.open && cells.hasLargeIntegers);
    }
    NumberFormat& format = inferred.dialect.numbers;
    if (points + commas == 0)
        decideByHabit(columns, inferred);
    else
        format.decimal = commas > points ? ',' : '.';
    for (const auto& [name, cells] : columns) {
        const char other = format.decimal == '.' ? ',' : '.';
        const MarkEvidence& mark = other == ',' ? cells.comma : cells.point;
        if (cells.grouping != 0 && cells.grouping != format.decimal)
            format.thousands = cells.grouping;
        if (!mark.open || mark.decimal > 0 || (points + commas == 0 && format.thousands != other))
            continue;
        format.thousands = other;
        if (cells.grouping == 0)
            inferred.notes.push_back(Error(code::NotANumber,
                                           "In the column {}, {} on line {} is read with a mark between thousands",
                                           excerpt(name), excerpt(mark.open->text), grouped(mark.open->line))
                                         .helping("The arguments thousands and decimal decide"));
    }
}

} // namespace shapescope
