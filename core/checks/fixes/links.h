#pragma once

#include "core/checks/fixes/patching.h"
#include "core/syntax/code_index.h"

// Patches that add a link such as `.batch(4)` to a chain of calls, or take one out, in the manner of the code around:
// as a statement `ds = ds.batch(4)`, on a line of its own, or in line. `comments` move to the new link.

namespace shapescope::checks {

using Patches = std::vector<Patch>;

/// Whatever gets that value then gets what the link makes of it.
Patches linkAfter(const syntax::CodeIndex& code, const syntax::Expression& value, const std::string& link,
                  const std::vector<Span>& comments = {});
/// Between the call of a method and what that is called on.
Patches linkBefore(const syntax::CodeIndex& code, const syntax::Expression& call, const std::string& link,
                   const std::vector<Span>& comments = {});
/// Its comments stay behind, unless another patch moves them.
Patch linkRemoval(const syntax::CodeIndex& code, const syntax::Expression& call);
/// Those above and beside a link that has its lines to itself.
std::vector<Span> commentsOfLink(const syntax::CodeIndex& code, const syntax::Expression& call);

/// On lines of its own, and indented as its neighbour, which must start its line or end it.
Patch statementBefore(const syntax::CodeIndex& code, const syntax::Statement& next, std::string_view text,
                      const std::vector<Span>& comments = {});
Patch statementAfter(const syntax::Statement& previous, std::string_view text, const std::vector<Span>& comments = {});
/// `pass` takes the place of one that its block or its line cannot do without.
Patch statementRemoval(const syntax::CodeIndex& code, const syntax::Statement& statement);

Span spanIn(const Span& like, std::size_t begin, std::size_t end);

} // namespace shapescope::checks
