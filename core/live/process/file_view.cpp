#include "core/live/process/file_view.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <map>

// Two rules of the kernel shape this. In a user namespace, no layer may lie over a folder that has mounts below it.
// And a layer cannot change what lies in or below a folder of another user or group, unless it starts there.

namespace shapescope::live {
namespace {

using Path = std::filesystem::path;

/// Those over which Linux can lay an overlay.
constexpr std::string_view layeredSystems =
    "ext2 ext3 ext4 xfs btrfs f2fs zfs bcachefs jfs reiserfs tmpfs ramfs overlay squashfs erofs nfs nfs4 9p virtiofs "
    "ceph lustre gpfs beegfs fuse fuseblk ecryptfs";
constexpr std::string_view kernelFolders = "/dev /proc /run /sys";
constexpr std::string_view systemFolders = "/bin /boot /etc /lib /lib32 /lib64 /libx32 /nix /sbin /snap /usr";

/// At most `most`.
std::vector<Path> entriesOf(const Path& folder, std::size_t most) {
    std::vector<Path> entries;
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry(folder, unreadable), end; entry != end && entries.size() < most;
         entry.increment(unreadable))
        entries.push_back(entry->path());
    return entries;
}

class FileView {
public:
    explicit FileView(bool keepsWrites) : m_keepsWrites(keepsWrites) {
        std::FILE* table = setmntent("/proc/self/mounts", "re");
        mntent mount{};
        std::vector<char> texts(1 << 16);
        while (table && getmntent_r(table, &mount, texts.data(), static_cast<int>(texts.size())))
            m_systems[mount.mnt_dir] = split(mount.mnt_type, '.')[0];
        if (table)
            endmntent(table);
    }

    void show(const Path& path) {
        struct stat status {};
        if (m_ways.contains(path) || lstat(path.c_str(), &status) != 0)
            return;
        if (S_ISLNK(status.st_mode))
            m_ways[path] = Way::Link;
        else if (S_ISREG(status.st_mode))
            m_ways[path] = m_keepsWrites ? Way::Writable : takesCopy(path, status) ? Way::Copy : Way::ReadOnly;
        else if (S_ISDIR(status.st_mode) && access(path.c_str(), X_OK) == 0)
            showFolder(path);
    }

    /// Starts further layers where the person may write among the folders of others, nearest to `tops` first.
    void showSharedFolders(const std::vector<Path>& tops) {
        std::deque<std::pair<Path, int>> waiting;
        for (const Path& top : tops)
            waiting.emplace_back(top, 0);
        for (const auto& [path, way] : m_ways)
            if (way == Way::Layer && !isAmong(path.string(), systemFolders))
                waiting.emplace_back(path, 0);
        for (int looks = 0, layers = 0; !waiting.empty() && looks < 8000 && layers < 200; waiting.pop_front()) {
            const auto [folder, depth] = waiting.front();
            for (const Path& path : entriesOf(folder, 300)) {
                struct stat status {};
                if (++looks; m_ways.contains(path) || lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
                    continue;
                const bool isOwn = status.st_uid == geteuid() && status.st_gid == getegid();
                if ((!isOwn || !m_ways.contains(folder)) && access(path.c_str(), W_OK) == 0) {
                    show(path);
                    ++layers;
                }
                if (!isOwn && depth < 3)
                    waiting.emplace_back(path, depth + 1);
            }
        }
    }

    void addTo(Command& command) const {
        for (const auto& [path, way] : m_ways) {
            std::error_code gone;
            const int copied = way == Way::Copy ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
            if (way == Way::Link)
                command.add({"--symlink", std::filesystem::read_symlink(path, gone), path});
            else if (way == Way::Folder)
                command.add({"--tmpfs", path});
            else if (way == Way::Layer)
                command.add({"--overlay-src", path, "--tmp-overlay", path});
            else if (copied >= 0)
                command.add({"--file", command.pass(Descriptor(copied)), path});
            else
                command.add({way == Way::Writable ? "--bind-try" : "--ro-bind-try", path, path});
        }
    }

private:
    enum class Way { Link, Folder, Layer, Copy, ReadOnly, Writable };

    void showFolder(const Path& path) {
        const auto next = m_systems.upper_bound(path);
        const bool hasMounts = next != m_systems.end() && next->first.string().starts_with(path.string() + "/");
        if (m_keepsWrites) {
            m_ways[path] = Way::Writable;
        } else if (!isAmong(systemOf(path), layeredSystems) || (hasMounts && isAmong(path.string(), systemFolders))) {
            m_ways[path] = Way::ReadOnly;
        } else if (!hasMounts) {
            m_ways[path] = Way::Layer;
        } else {
            m_ways[path] = Way::Folder;
            for (const Path& entry : entriesOf(path, SIZE_MAX))
                show(entry);
        }
    }

    std::string systemOf(Path path) const {
        while (!m_systems.contains(path) && path.has_relative_path())
            path = path.parent_path();
        return m_systems.contains(path) ? m_systems.at(path) : "";
    }

    /// No layer can lie over a single file.
    bool takesCopy(const Path& path, const struct stat& status) {
        if (access(path.c_str(), W_OK) != 0 || status.st_size > m_copyBytes || m_copies == 0)
            return false;
        m_copyBytes -= status.st_size;
        --m_copies;
        return true;
    }

    bool m_keepsWrites;
    /// The type of the file system at each mount point.
    std::map<Path, std::string> m_systems;
    /// In this order a folder comes before all that is in it.
    std::map<Path, Way> m_ways;
    off_t m_copyBytes = 64 << 20;
    int m_copies = 200;
};

} // namespace

void addFileView(Command& bubblewrap, const std::vector<Path>& homes, bool keepsWrites) {
    bubblewrap.add({"--dev", "/dev", "--proc", "/proc", "--ro-bind-try", "/sys", "/sys", "--dir", "/run"});
    FileView view(keepsWrites);
    std::vector<Path> tops;
    std::error_code absent;
    for (const Path& home : homes)
        if (const Path real = std::filesystem::canonical(home, absent);
            real.has_relative_path() && !isAmong(real.string(), kernelFolders) && !real.string().starts_with("/proc/"))
            view.show(tops.emplace_back(real));
    for (const Path& top : entriesOf("/", SIZE_MAX))
        if (!isAmong(top.string(), kernelFolders))
            view.show(top);
    view.show("/dev/shm");
    view.show("/run/media");
    if (const Path resolver = std::filesystem::canonical("/etc/resolv.conf", absent);
        resolver.string().starts_with("/run/"))
        bubblewrap.add({"--ro-bind-try", resolver, resolver});
    if (!keepsWrites && geteuid() != 0)
        view.showSharedFolders(tops);
    view.addTo(bubblewrap);
}

} // namespace shapescope::live
