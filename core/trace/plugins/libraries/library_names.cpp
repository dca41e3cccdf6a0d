#include "core/trace/plugins/libraries/library_names.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace shapescope::python {

std::string canonicalPath(std::string path) {
    constexpr std::pair<std::string_view, std::string_view> renamed[] = {
        {"tensorflow", "tf"},
        {"tf.compat.v2", "tf"},
        {"tf.compat.v1.compat", "tf.compat"},
        {"tf.compat.v1.keras", "tf.keras"},
        {"tf.python.keras", "tf.keras"},
        {"tf.contrib.keras", "tf.keras"},
        {"tf.contrib.data", "tf.compat.v1.data.experimental"},
        {"keras", "tf.keras"},
        {"tf_keras", "tf.keras"},
        {"pathlib2", "pathlib"},
        {"numpy", "np"},
        {"pandas", "pd"},
        {"tensorflow_datasets", "tfds"},
        {"tfds.public_api", "tfds"},
        {"tf.compat.v1.flags", "absl.flags"},
        {"tf.flags", "absl.flags"},
        {"tf.compat.v1.app", "absl.app"},
        {"tf.app", "absl.app"},
        {"absl.app.flags", "absl.flags"},
        {"six.moves.xrange", "range"},
        {"six.moves.range", "range"},
        {"six.moves.zip", "zip"}};
    for (const auto& [from, to] : renamed)
        if (path.starts_with(from) && (path.size() == from.size() || path[from.size()] == '.'))
            path.replace(0, from.size(), to);
    // Keras 1 and 2 also exported their classes from the modules that defined them.
    constexpr std::pair<std::string_view, std::string_view> modules[] = {
        {"tf.keras.layers.", "core convolutional convolutional_recurrent pooling recurrent normalization embeddings "
                             "wrappers advanced_activations merge noise local"},
        {"tf.keras.utils.", "np_utils vis_utils data_utils generic_utils"},
        {"tf.keras.engine.", "training topology base_layer input_layer sequential"}};
    for (const auto& [package, names] : modules)
        if (const std::size_t end = path.find('.', package.size());
            path.starts_with(package) && end != std::string::npos &&
            isAmong(path.substr(package.size(), end - package.size()), names))
            path.erase(package.size(), end + 1 - package.size());
    return path.starts_with("builtins.") ? path.substr(9) : path;
}

bool isLibrary(std::string_view topLevelName) {
    return isAmong(topLevelName,
                   "tensorflow tensorflow_datasets keras tf_keras numpy pandas absl os sys math random re "
                   "glob json collections itertools functools pathlib typing time io string argparse");
}

bool isBuiltinName(std::string_view name) {
    return name.ends_with("Error") || name.ends_with("Warning") || name.starts_with("__") ||
           isAmong(name,
                   "BaseException Exception KeyboardInterrupt StopIteration SystemExit NotImplemented Ellipsis ascii "
                   "bin breakpoint bytearray compile complex delattr dir eval exec exit globals hash help hex id "
                   "input issubclass locals memoryview object oct quit vars display get_ipython unicode "
                   "basestring long raw_input reduce reload");
}

std::optional<bool> isInstanceOf(const Value& value, std::string_view classPath) {
    static const std::map<std::string_view, std::string_view> members = {
        {"bool", "bool"},
        {"int", "int bool"},
        {"float", "float"},
        {"str", "str"},
        {"bytes", "bytes"},
        {"list", "list"},
        {"tuple", "tuple"},
        {"dict", "dict"},
        {"set", "set"},
        {"slice", "slice"},
        {"NoneType", "NoneType"},
        {"numbers.Number", "int bool float"},
        {"numbers.Real", "int bool float"},
        {"numbers.Integral", "int bool"},
        {"six.string_types", "str"},
        {"collections.abc.Mapping", "dict"},
        {"collections.abc.Sequence", "list tuple str bytes"},
        {"typing.Mapping", "dict"},
        {"typing.Sequence", "list tuple str bytes"},
        {"pathlib.Path", "Path"},
        {"np.ndarray", "ndarray"},
        {"tf.Tensor", "Tensor"},
        {"tf.RaggedTensor", "RaggedTensor"},
        {"tf.SparseTensor", "SparseTensor"},
        {"tf.sparse.SparseTensor", "SparseTensor"},
        {"tf.TensorShape", "TensorShape"},
        {"tf.TensorArray", "TensorArray"},
        {"tf.TensorSpec", "TensorSpec"},
        {"tf.DType", "DType"},
        {"tf.dtypes.DType", "DType"},
        {"tf.data.Dataset", "Dataset"}};
    constexpr std::string_view version1 = "tf.compat.v1.";
    const auto found = classPath.starts_with(version1)
                           ? members.find("tf." + std::string(classPath.substr(version1.size())))
                           : members.find(classPath);
    return found == members.end() ? std::nullopt : std::optional(isAmong(value.typeName(), found->second));
}

bool surelyLacks(const Value& object, std::string_view attribute) {
    static const std::map<std::string_view, std::string_view> known = {
        {"NoneType", ""},
        {"int", "as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag numerator real to_bytes"},
        {"float", "as_integer_ratio conjugate fromhex hex imag is_integer real"},
        {"tuple", "count index"},
        {"list", "append clear copy count extend index insert pop remove reverse sort"},
        {"dict", "clear copy fromkeys get items keys pop popitem setdefault update values move_to_end most_common"},
        {"Tensor", "backing_device consumers cpu device dtype eval experimental_ref get_shape gpu graph is_packed name "
                   "ndim numpy op ref set_shape shape value_index assign assign_add assign_sub initializer value "
                   "read_value"},
        {"SparseTensor",
         "consumers dense_shape dtype eval from_value get_shape graph indices op set_shape shape values "
         "with_values"}};
    if (attribute.starts_with('_') || object.asMutable())
        return false;
    const std::string type = object.typeName();
    if (const auto found = known.find(type); found != known.end())
        return !isAmong(attribute, found->second);
    if (type == "RaggedTensor")
        return isAmong(attribute, "set_shape reshape astype ndim indices dense_shape to_dense");
    return isAmong(type, "Dataset str bytes") && isAmong(attribute, "shape dtype numpy get_shape set_shape reshape");
}

std::string_view tensorAttributeHelp(std::string_view attribute) {
    static const std::map<std::string_view, std::string_view> helps = {
        {"numpy", "A traced tensor has no value yet: use tf operations, or move this code into tf.py_function"},
        {"reshape", "Use tf.reshape"},
        {"flatten", "Use tf.reshape(x, [-1])"},
        {"astype", "Use tf.cast"},
        {"transpose", "Use tf.transpose"},
        {"T", "Use tf.transpose"},
        {"size", "Use tf.size"},
        {"sum", "Use tf.reduce_sum"},
        {"mean", "Use tf.reduce_mean"},
        {"max", "Use tf.reduce_max"},
        {"min", "Use tf.reduce_min"},
        {"split", "Use tf.strings.split"},
        {"lower", "Use tf.strings.lower"},
        {"strip", "Use tf.strings.strip"},
        {"replace", "Use tf.strings.regex_replace"},
        {"endswith", "Use tf.strings.regex_full_match"},
        {"startswith", "Use tf.strings.regex_full_match"},
        {"decode", "The tf.strings and tf.io operations take the tensor as it is"}};
    const auto found = helps.find(attribute);
    return found == helps.end() ? "" : found->second;
}

} // namespace shapescope::python
