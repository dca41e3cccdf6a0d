#include "tests/support/live_fixtures.h"

#include "core/base/files.h"
#include "core/live/recording_reader.h"

#include <QByteArray>
#include <zlib.h>

namespace shapescope::testing {
namespace {

const std::string fixtureFolder = SHAPESCOPE_SOURCE_DIR "/tests/recordings/";

} // namespace

std::string fixtureBytes(const std::string& name) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen((fixtureFolder + name + ".rec.gz").c_str(), "rb"),
                                                          gzclose);
    std::string bytes;
    char piece[1 << 16];
    for (int size = 0; (size = gzread(file.get(), piece, sizeof piece)) > 0;)
        bytes.append(piece, size);
    return bytes;
}

Script fixtureScript(const std::string& name) {
    const std::string file = fixtureFolder + "scripts/" + name.substr(0, name.find('.')) + ".py";
    return {file, readFile(file), fixtureFolder + "scripts"};
}

RecordingPtr fixtureRecording(const std::string& name) {
    const QByteArray moved = QByteArray::fromStdString(fixtureBytes(name))
                                 .replace("\"/project", QByteArray::fromStdString('"' + fixtureFolder + "scripts"));
    return live::readRecording(moved.toStdString(), fixtureScript(name));
}

} // namespace shapescope::testing
