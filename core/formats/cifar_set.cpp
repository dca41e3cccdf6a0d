#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/cifar.h"
#include "core/formats/file_memo.h"
#include "core/formats/pickle.h"

// Finding CIFAR's files, and the names of its classes, in a folder or an archive.

namespace shapescope {
namespace {

namespace fs = std::filesystem;

std::string stemOfBatch(const std::string& path) {
    std::string name = lowered(fs::path(path).filename().string());
    for (const std::string_view ending : {".gz", ".bin"})
        if (name.ends_with(ending))
            name.erase(name.size() - ending.size());
    return name;
}

/// Empty for a name that is not CIFAR's.
std::string_view splitOf(const std::string& path) {
    const std::string name = stemOfBatch(path);
    if (name == "train" ||
        (name.starts_with("data_batch_") && name.find_first_not_of("0123456789", 11) == std::string::npos))
        return "train";
    return name == "test" || name == "test_batch" ? "test" : "";
}

/// By the keys of the Python edition.
using NameLists = std::map<std::string, std::vector<std::string>>;

void readNames(const StoredFile& file, const std::function<ByteReader&()>& open, NameLists& lists) {
    const std::string name = stemOfBatch(file.name());
    if (name == "meta" || name == "batches.meta") {
        for (const auto& [key, names] : readPickledArrays(open()))
            for (Index i = 0; names.dtype() == DType::String && i < names.size(); ++i)
                lists[key].emplace_back(names.stringAt(i));
    } else if (name == "batches.meta.txt" || name == "fine_label_names.txt" || name == "coarse_label_names.txt") {
        std::vector<std::string>& names =
            lists[name == "batches.meta.txt" ? "label_names" : fs::path(name).stem().string()];
        names.clear();
        ByteReader& reader = open();
        reader.skip(reader.peek(3) == byteOrderMark ? 3 : 0);
        while (const std::optional<Bytes> line = reader.line())
            if (const std::string_view text = trimmed(line->view()); !text.empty())
                names.emplace_back(text);
    }
}

struct Contents {
    std::vector<CifarFile> files;
    NameLists names;
};

std::vector<std::string> filesIn(const fs::path& folder) {
    std::vector<std::string> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, error))
        if (entry.is_regular_file(error))
            files.push_back(entry.path());
    std::ranges::sort(files);
    return files;
}

/// The folder itself, or the one in it to which an archive was unpacked. Empty if there is no CIFAR.
fs::path recordFolder(const fs::path& folder) {
    const auto hasRecords = [](const fs::path& path) { return std::ranges::any_of(filesIn(path), isCifarName); };
    if (hasRecords(folder))
        return folder;
    std::vector<fs::path> inner;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
        if (stemOfBatch(entry.path()).starts_with("cifar") && hasRecords(entry.path()))
            inner.push_back(entry.path());
    return inner.size() == 1 ? inner[0] : fs::path();
}

CifarFile describeOnDisk(const std::string& path) {
    static FileMemo<CifarFile> memo;
    return memo.get(path, [&] {
        ByteReader reader = StoredFile{path}.open();
        return describeCifarFile({path}, reader, compressionOf(path) == Compression::Gzip ? -1 : fileSize(path));
    });
}

NameLists namesIn(const fs::path& folder) {
    NameLists lists;
    for (const std::string& path : filesIn(folder)) {
        std::optional<ByteReader> reader;
        readNames(
            {path}, [&]() -> ByteReader& { return reader.emplace(path); }, lists);
    }
    return lists;
}

Contents archiveContents(const std::string& path) {
    static FileMemo<Contents> memo;
    return memo.get(path, [&] {
        Contents contents;
        forEachMember(path, [&](const std::string& member, Index size, ByteReader& content) {
            if (isCifarName(member))
                contents.files.push_back(describeCifarFile({path, member}, content, size));
            readNames(
                {path, member}, [&]() -> ByteReader& { return content; }, contents.names);
        });
        std::ranges::sort(contents.files, {}, [](const CifarFile& file) { return file.stored.member; });
        return contents;
    });
}

std::string chosenSplit(const std::string& path, const std::vector<std::string>& names, const std::string& wanted) {
    const auto has = [&](std::string_view split) { return std::ranges::count(names, split, splitOf) > 0; };
    if (!has("train") && !has("test"))
        throw Error(code::FileMissing,
                    "{} holds none of CIFAR's files, such as test.bin, data_batch_1.bin or test_batch", path);
    if (!wanted.empty() && !has(wanted))
        throw Error(code::FileMissing, "{} has no {} split", path, wanted).blaming(valueOf("split"));
    return !wanted.empty() ? wanted : has("train") ? "train" : "test";
}

} // namespace

bool isCifarName(std::string_view fileName) {
    return !splitOf(std::string(fileName)).empty();
}

bool isCifarFolder(const std::string& path) {
    return !recordFolder(path).empty();
}

CifarSet findCifar(const std::string& path, const std::string& split) {
    CifarSet set;
    NameLists names;
    if (std::error_code error; fs::is_directory(path, error)) {
        const fs::path folder = recordFolder(path);
        const std::vector<std::string> files = folder.empty() ? std::vector<std::string>() : filesIn(folder);
        set.split = chosenSplit(path, files, split);
        for (const std::string& file : files)
            if (splitOf(file) == set.split)
                set.files.push_back(describeOnDisk(file));
        names = namesIn(folder);
    } else if (isArchive(path)) {
        Contents contents = archiveContents(path);
        std::vector<std::string> members;
        for (const CifarFile& file : contents.files)
            members.push_back(file.stored.member);
        set.split = chosenSplit(path, members, split);
        set.files = std::move(contents.files);
        std::erase_if(set.files, [&](const CifarFile& file) { return splitOf(file.stored.member) != set.split; });
        names = std::move(contents.names);
    } else {
        set.files.push_back(describeOnDisk(path));
        names = namesIn(fs::path(path).parent_path());
    }
    for (const CifarFile& file : set.files)
        if (file.labelBytes != set.files[0].labelBytes || file.isPickled != set.files[0].isPickled)
            throw Error(code::FileCorrupt, "{} and {} belong to different editions of CIFAR",
                        set.files[0].stored.name(), file.stored.name())
                .helping("Keep each edition in a folder of its own, or open one file");
    const auto namesOr = [&](const char* key, const std::vector<std::string>& usual) {
        return names[key].empty() ? usual : names[key];
    };
    if (set.files[0].labelBytes == 1) {
        set.fineNames =
            namesOr("label_names", set.files[0].hasOtherClasses ? std::vector<std::string>() : usualCifar10Names());
    } else {
        set.fineNames = namesOr("fine_label_names", usualCifar100Names(false));
        set.coarseNames = namesOr("coarse_label_names", usualCifar100Names(true));
    }
    return set;
}

} // namespace shapescope
