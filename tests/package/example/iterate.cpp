// Prints the shapes of each element of a saved pipeline: iterate PIPELINE.toml
#include <core/inspect/inspect.h>

#include <iostream>

using namespace shapescope;

int main(int argc, char** argv) try {
    if (argc != 2)
        return 2;
    RunOptions options;
    options.consume = [](const Element& element, const Run&) {
        for (const Tensor& component : element.components)
            std::cout << nameOf(component.dtype()) << ' ' << component.shape().text() << '\n';
    };
    const Report report = run(check(openSubject(argv[1])), options);
    for (const Diagnostic& diagnostic : report.diagnostics)
        std::cerr << nameOf(diagnostic.severity) << ": " << diagnostic.message << '\n';
    return report.count(Severity::Error) == 0 ? 0 : 1;
} catch (const Error& error) {
    std::cerr << error.message << '\n';
    return 2;
}
