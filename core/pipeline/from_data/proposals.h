#pragma once

#include "core/base/error.h"
#include "core/base/inference.h"
#include "core/base/pipeline.h"
#include "core/formats/table/schema.h"

#include <filesystem>
#include <map>

// The pipelines for each kind of data. Paths are absolute, and everything throws Error, naming the cause.

namespace shapescope::proposals {

using Path = std::filesystem::path;

enum class DataKind { Cifar, Arrays, Records, Image, Table, Text, Unknown };

/// Going by the file's first bytes, or by its name where those are damaged.
DataKind kindOf(const Path& file);
/// Says what a file of DataKind::Unknown is, where that can be told.
Error unknownData(const Path& file);

using FilesByKind = std::map<DataKind, std::vector<Path>>;
/// The data files that lie in the folder itself, without files of labels.
FilesByKind dataFilesIn(const Path& folder);

Pipeline forFile(const Path& file, Inference extent);
Pipeline forFolder(const Path& folder, Inference extent);
Pipeline forCifar(const Path& path);
Pipeline forArrays(const Path& file);
/// TFRecord files that lie in one folder.
Pipeline forRecords(const std::vector<Path>& files, Inference extent);
Pipeline forTable(const Path& file);
Pipeline forText(const Path& file);

/// It is the file of the labels that belong to the arrays in `data`, going by their names.
bool namesLabelsOf(const Path& labels, const Path& data);
/// A text file whose name does not say so is a table, going by its rows.
bool isTabular(const Path& file);

/// Python for the file's or folder's own name.
std::string nameCode(const Path& path);
/// Python for a list of texts.
std::string listCode(const std::vector<std::string>& texts);
/// Python for the uint8 [?, ?, 3] image in the bytes that `bytes` gives.
std::string decodingCode(std::string_view bytes);
Stage mapStage(std::string function);
/// Adds a map that reads and decodes the image at `path`, which is Python in terms of `parameter`.
/// TensorFlow's ops do that, unless some of the images have formats that they refuse.
void addLoading(Pipeline& pipeline, std::string_view parameter, std::string_view path, bool isLabelled,
                bool hasOtherFormats);
/// Adds the loading of the images that a table lists in the column `path`. `label` is -1 if it has no labels.
void addListedImages(Pipeline& pipeline, const Path& file, const TableDialect& dialect, const TableSchema& schema,
                     Index path, Index label);
/// These become diagnostics of the stage, and its note keeps them when it is saved.
void addNote(Stage& stage, Error note);
void addWarning(Stage& stage, Error warning);
/// The files in a folder, sorted, without hidden ones.
std::vector<Path> filesIn(const Path& folder);

} // namespace shapescope::proposals
