#include "core/base/files.h"
#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/formats/table/formula_guard.h"
#include "core/inspect/writers/writers.h"

#include <set>

namespace shapescope::writers {
namespace {

/// A header, then a row for each example. Texts are always in quotes, and numbers never.
class CsvWriter : public Writer {
public:
    CsvWriter(const std::string& path, Columns columns) : m_file(path), m_columns(std::move(columns)) {}

    void add(std::span<const Tensor> example) override {
        if (m_shapes.empty())
            writeHeader(example);
        for (std::size_t column = 0; column < example.size(); ++column) {
            const Tensor& tensor = example[column];
            if (tensor.shape() != m_shapes[column])
                throw Error(code::WriteFailed,
                            "A table has fixed columns, but {} has the shape {} at first and {} later",
                            m_columns[column].name, m_shapes[column].text(), tensor.shape().text())
                    .helping("Pad all elements to one fixed shape, or write .jsonl");
            for (Index i = 0; i < tensor.size(); ++i) {
                startCell();
                tensor.dtype() == DType::String ? appendText(tensor.stringAt(i)) : appendNumber(m_line, tensor, i);
            }
        }
        endLine();
    }

    void commit() override { m_file.commit(); }

    std::vector<Error> notes() const override {
        if (m_guardedCells == 0)
            return {};
        return {Error(code::FormulaGuarded,
                      "Guarded {} with an apostrophe in front, so that a spreadsheet does not run a formula such as {}",
                      counted(m_guardedCells, "cell"), m_firstGuarded)
                    .helping("Shapescope reads the original text back. For other programs, .jsonl keeps it as it is")};
    }

private:
    void writeHeader(std::span<const Tensor> example) {
        std::set<std::string> headings;
        for (const Tensor& tensor : example) {
            const std::string& name = m_columns[m_shapes.size()].name;
            m_shapes.push_back(tensor.shape());
            for (Index i = 0; i < tensor.size(); ++i) {
                const std::string heading = tensor.rank() == 0 ? name : fmt::format("{}_{}", name, i);
                if (!headings.insert(heading).second)
                    throw Error(code::WriteFailed, "Two columns of the table would be called {}", excerpt(heading))
                        .helping("Rename one of them with a map, or write .jsonl");
                startCell();
                appendText(heading);
            }
        }
        endLine();
    }

    void startCell() {
        if (!m_line.empty())
            m_line += ',';
    }

    void appendText(std::string_view text) {
        if (needsFormulaGuard(text) && m_guardedCells++ == 0)
            m_firstGuarded = excerpt(text, 30);
        m_line += csvTextCell(text);
    }

    void endLine() {
        m_file.write(m_line += '\n');
        m_line.clear();
    }

    AtomicFile m_file;
    Columns m_columns;
    std::vector<Shape> m_shapes;
    std::string m_line;
    Index m_guardedCells = 0;
    std::string m_firstGuarded;
};

} // namespace

WriterPtr csvWriter(const std::string& path, const Columns& columns) {
    requireNoRaggedAxis(columns, "A table");
    return std::make_unique<CsvWriter>(path, columns);
}

} // namespace shapescope::writers
