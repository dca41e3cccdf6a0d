#pragma once

#include "core/engine/dataset.h"

namespace shapescope {

/// Reads an iterator one element at a time, while pulling in chunks.
class Cursor {
public:
    explicit Cursor(IteratorPtr iterator) : m_iterator(std::move(iterator)) {}

    /// Moves the next element, which may be a failed one, into `element`; false at the end. `expected` is how many the
    /// caller expects to need, and no more than that are read ahead.
    bool next(Element& element, std::size_t expected) {
        if (m_position == m_chunk.size()) {
            m_chunk.clear();
            m_position = 0;
            m_iterator->pull(m_chunk, std::clamp<std::size_t>(expected, 1, chunkLength));
            if (m_chunk.empty())
                return false;
        }
        element = std::move(m_chunk[m_position++]);
        ++m_count;
        return true;
    }
    /// For a caller that cannot tell how many it needs: reads the further ahead the more it has read.
    bool next(Element& element) { return next(element, std::min<std::size_t>(m_count / 2, 256)); }

    /// It may be read directly, once the cursor `isLevel` with it: holds nothing that was read ahead.
    Iterator& iterator() const { return *m_iterator; }
    bool isLevel() const { return m_position == m_chunk.size(); }

private:
    IteratorPtr m_iterator;
    Chunk m_chunk;
    std::size_t m_position = 0;
    std::size_t m_count = 0;
};

/// The lineage of an element that was made of several.
inline Lineage joinedLineage(std::vector<Lineage> parts, bool isBatch) {
    return {.parts = std::make_shared<const std::vector<Lineage>>(std::move(parts)), .isBatch = isBatch};
}

} // namespace shapescope
