#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The datasets that Shapescope can download, and where copies of them usually lie.

namespace shapescope {

struct RemoteFile {
    std::string name;
    std::int64_t size = 0;
    std::string sha256;
};

struct KnownDataset {
    std::string name;  ///< "cifar-10"
    std::string title; ///< "CIFAR-10"
    /// Of the folders that hold the files, with a final slash, in the order in which to try them.
    std::vector<std::string> addresses;
    /// The first is the one to open.
    std::vector<RemoteFile> files;
    /// What Keras and torchvision leave in their folders.
    std::vector<std::string> copies;

    std::int64_t size() const;
    /// Where it is downloaded to, under the user's cache folder.
    std::string cacheFolder() const;
    /// The file or folder to open, if it has been downloaded, or lies in one of the usual folders. `base` is the
    /// folder of a script, whose `data` folder is one of those; empty for the working folder.
    std::optional<std::string> findOnDisk(const std::string& base = {}) const;
};

const std::vector<KnownDataset>& knownDatasets();
/// Letter case, hyphens and underscores do not count. Null if there is none.
const KnownDataset* findKnownDataset(std::string_view name);

} // namespace shapescope
