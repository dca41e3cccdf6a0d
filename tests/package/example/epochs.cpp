// Pulls two epochs from a pipeline or a script: epochs FILE
#include <core/inspect/open_file.h>

#include <iostream>

using namespace shapescope;

int main(int argc, char** argv) try {
    if (argc != 2)
        return 2;
    ElementStream stream = OpenFile::read(argv[1], {.seed = 7}).iterate();
    for (int epoch = 0; epoch < 2; ++epoch, stream.nextPass()) {
        int count = 0;
        while (const std::optional<Element> element = stream.next())
            ++count;
        std::cout << "epoch " << epoch << ": " << count << " elements\n";
    }
} catch (const Error& error) {
    std::cerr << error.message << '\n';
    return 1;
}
