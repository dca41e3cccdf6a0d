#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace shapescope {

/// Asks the processor for memory that the next element will touch, a little before each op of this one. All of it at
/// once would be more than a core can wait for, and it would stand still.
class Lookahead {
public:
    /// Forgets what was wanted. What is wanted next arrives over this many calls of `step`.
    void restart(std::size_t steps) {
        m_count = 0;
        m_steps = std::max<std::size_t>(steps, 1);
    }

    /// Only the start of a long piece is asked for, and only the first few pieces.
    void want(std::string_view memory) {
        const std::size_t lines = std::min(memory.size(), longestPiece) / cacheLine;
        if (lines > 0 && m_count < m_pieces.size())
            m_pieces[m_count++] = {memory.data(), lines, lines / m_steps + 1};
    }

    void step() {
        for (std::size_t i = 0; i < m_count; ++i) {
            const auto [next, lines, linesPerStep] = m_pieces[i];
            const std::size_t taken = std::min(lines, linesPerStep);
            for (std::size_t line = 0; line < taken; ++line)
                __builtin_prefetch(next + line * cacheLine, 0, secondLevel);
            m_pieces[i] = {next + taken * cacheLine, lines - taken, linesPerStep};
        }
    }

    static constexpr std::size_t cacheLine = 64;

private:
    static constexpr std::size_t longestPiece = 16 << 10;
    /// The first level of the cache is full of the element that is being worked on.
    static constexpr int secondLevel = 2;

    struct Piece {
        const char* next = nullptr;
        std::size_t lines = 0;
        std::size_t linesPerStep = 0;
    };

    std::array<Piece, 4> m_pieces;
    std::size_t m_count = 0;
    std::size_t m_steps = 1;
};

} // namespace shapescope
