#pragma once

#include "core/base/pipeline.h"
#include "core/pipeline/toml_document.h"

// The comments of a pipeline file, which the TOML library drops. Each belongs to a line, and is written with it again.

namespace shapescope {

/// Gives the pipeline and its stages the comments of `text`, from which `root` and the pipeline were read.
void readComments(std::string_view text, const toml::table& root, Pipeline& pipeline);

/// A heading, or a key with its value.
struct TomlLine {
    /// As LineComments::key.
    std::vector<std::string> key;
    /// The heading, or the key as it is written.
    std::string start;
    /// Empty for a heading.
    std::string value;
    bool followsBlankLine = false;
};

/// Appends the lines of a stage, or of the top of a file. Comments whose line is gone follow the first line.
void appendLines(std::string& text, const std::vector<TomlLine>& lines, const Comments& comments);
/// Appends comments and blank lines.
void appendCommentLines(std::string& text, const std::vector<std::string>& lines);

} // namespace shapescope
