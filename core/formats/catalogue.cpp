#include "core/formats/catalogue.h"

#include "core/base/text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

fs::path folderFrom(const char* variable, const fs::path& otherwise) {
    const char* value = std::getenv(variable);
    return value && *value ? fs::path(value) : otherwise;
}

fs::path home() {
    return folderFrom("HOME", ".");
}

bool isThere(const fs::path& path) {
    std::error_code error;
    return fs::exists(path, error) && !fs::is_empty(path, error) && !error;
}

std::string plainName(std::string_view name) {
    std::string plain = lowered(name);
    std::erase_if(plain, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return plain;
}

KnownDataset cifar(const std::string& classes, const std::string& pythonFolder, const std::string& binaryFolder,
                   std::int64_t size, std::string sha256) {
    const std::string name = "cifar-" + classes;
    return {name,
            "CIFAR-" + classes,
            {"https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"},
            {{name + "-binary.tar.gz", size, std::move(sha256)}},
            {pythonFolder, pythonFolder + "-target/" + pythonFolder, binaryFolder, name + "-python.tar.gz",
             name + "-binary.tar.gz"}};
}

constexpr auto trainImages = "train-images-idx3-ubyte.gz", trainLabels = "train-labels-idx1-ubyte.gz";
constexpr auto testImages = "t10k-images-idx3-ubyte.gz", testLabels = "t10k-labels-idx1-ubyte.gz";

} // namespace

std::int64_t KnownDataset::size() const {
    std::int64_t total = 0;
    for (const RemoteFile& file : files)
        total += file.size;
    return total;
}

std::string KnownDataset::cacheFolder() const {
    return folderFrom("XDG_CACHE_HOME", home() / ".cache") / "shapescope" / name;
}

std::optional<std::string> KnownDataset::findOnDisk(const std::string& base) const {
    const fs::path cache = cacheFolder();
    if (std::ranges::all_of(files, [&](const RemoteFile& file) { return isThere(cache / file.name); }))
        return cache / files[0].name;
    const fs::path roots[] = {folderFrom("KERAS_HOME", home() / ".keras") / "datasets",
                              fs::path(base) / "data",
                              home() / "data",
                              home() / ".torch/datasets",
                              home() / ".pytorch",
                              "/usr/share/datasets"};
    for (const fs::path& root : roots)
        for (const std::string& copy : copies)
            if (isThere(root / copy))
                return fs::absolute(root / copy);
    return std::nullopt;
}

const std::vector<KnownDataset>& knownDatasets() {
    static const std::vector<KnownDataset> datasets = {
        cifar("10", "cifar-10-batches-py", "cifar-10-batches-bin", 170052171,
              "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"),
        cifar("100", "cifar-100-python", "cifar-100-binary", 168513733,
              "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"),
        {"mnist",
         "MNIST",
         {"https://storage.googleapis.com/cvdf-datasets/mnist/", "https://ossci-datasets.s3.amazonaws.com/mnist/"},
         {{trainImages, 9912422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
          {trainLabels, 28881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
          {testImages, 1648877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
          {testLabels, 4542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"}},
         {"mnist.npz", "MNIST/raw/train-images-idx3-ubyte", "MNIST/raw/train-images-idx3-ubyte.gz"}},
        {"fashion-mnist",
         "Fashion-MNIST",
         {"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"},
         {{trainImages, 26421880, "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
          {trainLabels, 29515, "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
          {testImages, 4422102, "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
          {testLabels, 5148, "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"}},
         {"fashion-mnist/train-images-idx3-ubyte.gz", "FashionMNIST/raw/train-images-idx3-ubyte",
          "FashionMNIST/raw/train-images-idx3-ubyte.gz"}}};
    return datasets;
}

const KnownDataset* findKnownDataset(std::string_view name) {
    const auto found = std::ranges::find(knownDatasets(), plainName(name),
                                         [](const KnownDataset& dataset) { return plainName(dataset.name); });
    return found == knownDatasets().end() ? nullptr : &*found;
}

} // namespace shapescope
