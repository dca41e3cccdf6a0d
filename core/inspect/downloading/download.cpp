#include "core/inspect/download.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/inspect/downloading/known_files.h"
#include "core/inspect/downloading/transfer.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> addressesOf(const KnownDataset& dataset) {
    const char* mirror = std::getenv("SHAPESCOPE_MIRROR");
    if (!mirror || !*mirror)
        return dataset.addresses;
    return {fmt::format("{}{}{}/", mirror, std::string_view(mirror).ends_with('/') ? "" : "/", dataset.name)};
}

void fetch(const KnownDataset& dataset, const RemoteFile& file, const std::function<void(std::int64_t)>& progress) {
    PartialFile partial(fs::path(dataset.cacheFolder()) / file.name);
    std::vector<std::string> reasons;
    for (const std::string& address : addressesOf(dataset)) {
        const std::string reason = fetchFrom(address + file.name, file, partial, [&] { progress(partial.size()); });
        if (reason.empty())
            return partial.commit();
        reasons.push_back(fmt::format("from {}: {}", address, reason));
    }
    throw Error(code::FileMissing, "Cannot download {} {}", file.name, joined(reasons, "; nor "));
}

std::string byHand(const KnownDataset& dataset) {
    std::vector<std::string> names;
    for (const RemoteFile& file : dataset.files)
        names.push_back(file.name);
    return fmt::format("Try again to go on from where it stopped, or get {} by hand from {} and put {} into {}",
                       joined(names), dataset.addresses[0], names.size() == 1 ? "it" : "them", dataset.cacheFolder());
}

const KnownDataset& recordOf(const std::string& name) {
    if (const KnownDataset* dataset = findKnownDataset(name))
        return *dataset;
    std::vector<std::string> names;
    for (const KnownDataset& known : knownDatasets())
        names.push_back(known.name);
    throw Error(code::WrongArguments, "There is no dataset named {}", pythonQuoted(name))
        .helping("The names are " + joined(names));
}

} // namespace

std::optional<std::string> PublicDataset::findOnDisk() const {
    return recordOf(name).findOnDisk();
}

const std::vector<PublicDataset>& publicDatasets() {
    static const std::vector<PublicDataset> all = [] {
        std::vector<PublicDataset> made;
        for (const KnownDataset& known : knownDatasets())
            made.push_back({known.name, known.title, known.size()});
        return made;
    }();
    return all;
}

const PublicDataset& publicDataset(const std::string& name) {
    return *std::ranges::find(publicDatasets(), recordOf(name).name, &PublicDataset::name);
}

std::string download(const PublicDataset& dataset, const DownloadProgress& progress, const Cancel& cancel) {
    return download(recordOf(dataset.name), progress, cancel);
}

std::string download(const KnownDataset& dataset, const DownloadProgress& progress, const Cancel& cancel) {
    const fs::path folder = dataset.cacheFolder();
    try {
        fs::create_directories(folder);
        std::int64_t done = 0;
        const auto report = [&](std::int64_t more) {
            cancel.check();
            if (progress)
                progress(done + more, dataset.size());
        };
        for (const RemoteFile& file : dataset.files) {
            if (std::error_code missing; std::cmp_not_equal(fs::file_size(folder / file.name, missing), file.size))
                fetch(dataset, file, report);
            done += file.size;
            report(0);
        }
    } catch (const fs::filesystem_error& error) {
        throw cannotWrite(error.path1(), error.code().message()).helping(byHand(dataset));
    } catch (Error& error) {
        throw std::move(error).helping(byHand(dataset));
    }
    return folder / dataset.files[0].name;
}

} // namespace shapescope
