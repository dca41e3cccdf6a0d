#pragma once

#include "core/ops/keras/categories.h"

namespace shapescope::keras {

/// The tokens of a lookup layer, which are strings or int64, and how it numbers them: the mask, the unknown ones, and
/// then the rest.
class Vocabulary {
public:
    /// From the constructor's `max_tokens`, `vocabulary`, `output_mode` and `pad_to_max_tokens`.
    Vocabulary(Call& call, DType dtype, Value mask, Value unknown, Index unknownCount);

    Encoding encoding() const { return m_encoding; }
    /// Keeps the commonest of `tokens`, a dense or ragged tensor.
    void adapt(Call& call, const Term& tokens);
    /// With the special ones.
    Term allTokens(Call& call) const;
    /// As the layer's output mode has it.
    Term lookUp(Call& call, const Term& tokens) const;
    Term tokensAt(Call& call, const Term& numbers) const;

private:
    void set(Call& call, Symbol tokens);
    Values specialTokens() const;
    Term asTokens(const Term& given) const { return m_dtype == DType::String ? given : given.cast(m_dtype); }

    DType m_dtype;
    Encoding m_encoding;
    std::optional<Index> m_most;
    bool m_isPadded;
    Value m_mask;
    Value m_unknown;
    Index m_unknownCount;
    Symbol m_tokens;
    Symbol m_table;
};

} // namespace shapescope::keras
