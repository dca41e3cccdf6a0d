#include "core/trace/plugins/libraries/conduct_rules.h"

#include "core/base/text.h"
#include "core/trace/plugins/libraries/library_names.h"

#include <algorithm>

namespace shapescope::python {
namespace {

constexpr std::string_view outputLibraries =
    "matplotlib pylab seaborn plotly bokeh logging loguru warnings pprint tqdm rich termcolor tabulate IPython wandb "
    "mlflow tensorboard tensorboardX time timeit datetime display get_ipython";
constexpr std::string_view pyTorchLibraries = "torch torchvision torchaudio torchtext lightning pytorch_lightning";
/// Their functions and methods leave their arguments as they are, but for the few that are named below.
constexpr std::string_view readingLibraries =
    "tf tfds tensorflow_hub tensorflow_addons tensorflow_io tensorflow_text tensorflow_probability keras_cv keras_nlp "
    "keras_tuner np pd scipy sklearn skimage PIL imageio librosa nltk h5py absl argparse json yaml csv pickle joblib "
    "os "
    "sys shutil glob pathlib io tempfile subprocess zipfile tarfile gzip urllib requests math statistics random re "
    "string itertools functools collections copy typing contextlib gc";
/// Python's own types, and the framework's.
constexpr std::string_view valueTypes = "str bytes int float bool tuple list dict set ndarray Tensor RaggedTensor "
                                        "SparseTensor Dataset TensorShape DType Path";
/// Functions and methods of any library.
constexpr std::string_view readers =
    "fit fit_generator evaluate evaluate_generator predict predict_generator predict_proba predict_classes "
    "predict_on_batch train_on_batch test_on_batch score compile summary print plot scatter hist bar show imshow "
    "imwrite savefig log debug info warning error exception critical add_scalar add_image add_histogram "
    "set_description set_postfix save save_weights dump write writerow writerows writelines";
/// Of a library's object that ops know, such as a layer or a file.
constexpr std::string_view observers =
    "__call__ build get_config get_weights get_vocabulary vocabulary_size count_params compute_output_shape transform "
    "inverse_transform lookup size export print_help format_help tell close run";
constexpr std::string_view containerMutators =
    "append appendleft extend insert add update setdefault pop popleft popitem remove discard clear reverse "
    "difference_update intersection_update symmetric_difference_update move_to_end";
constexpr std::string_view arrayMutators = "sort fill put resize partition itemset setfield byteswap assign assign_add "
                                           "assign_sub scatter_update scatter_nd_update __setitem__ __setattr__";
/// The result may be a view of what they are given, or hold it.
constexpr std::string_view sharers =
    "asarray asanyarray ascontiguousarray asmatrix require reshape ravel squeeze transpose swapaxes moveaxis rollaxis "
    "expand_dims atleast_1d atleast_2d atleast_3d broadcast_to split array_split hsplit vsplit dsplit flip fliplr "
    "flipud rot90 diagonal view as_strided sliding_window_view einsum real imag real_if_close diag matrix_transpose "
    "permute_dims unstack broadcast_arrays trim_zeros ix_ asfortranarray asarray_chkfinite masked_array from_dlpack "
    "ndarray getfield nditer frombuffer memoryview DataFrame Series from_numpy as_tensor numpy to_numpy permute "
    "unsqueeze __getitem__ list tuple dict iter next zip enumerate reversed sorted filter chain islice getattr get "
    "items values copy tqdm choice sample deque";

std::string_view rootOf(std::string_view path) {
    return path.substr(0, path.find('.'));
}

/// The rules for one call.
class Rules {
public:
    Rules(const UnfollowedCall& call, const Variables& libraryState)
        : m_call(call), m_libraryState(libraryState), m_path(canonicalPath(call.path)), m_root(rootOf(m_path)) {}

    Conduct conduct() && {
        m_conduct.sharesArguments = isAmong(m_call.name, sharers) || named("copy", false);
        if (!onValue() && !onKnownObject() && !inBuiltins() && !inKnownLibrary() && !isReader())
            handOverAll();
        for (const Given& argument : m_call.arguments)
            if (isAmong(argument.keyword, "out output dst"))
                add(m_conduct.handed, argument.values);
        if (named("inplace", true) || named("overwrite_input", true) ||
            ((m_root == "sklearn" || m_call.name == "nan_to_num") && named("copy", false))) {
            add(m_conduct.changed, m_call.receivers);
            add(m_conduct.changed, positional(0));
        }
        // An iterator or a random generator moves on when it is read.
        for (const Given& argument : m_call.arguments)
            for (const Value& value : argument.values)
                if ((m_call.span && value.as<Iterator>()) || (value.is(Kind::Object) && value.asMutable()))
                    m_conduct.changed.push_back(value);
        // An estimator that is told not to copy changes what it is given later.
        m_conduct.losesOrigin = m_root == "sklearn" && named("copy", false);
        m_conduct.files = filesWrittenBy(m_call, m_conduct.isForeign);
        return std::move(m_conduct);
    }

private:
    static void add(Values& values, const Values& more) { values.insert(values.end(), more.begin(), more.end()); }

    Values positional(std::size_t position) const {
        const auto& arguments = m_call.arguments;
        // The first argument of any function that changes it is its subject, under whichever name.
        const bool isThere = position < arguments.size() && (position == 0 || arguments[position].keyword.empty());
        return isThere ? arguments[position].values : Values();
    }

    /// The object of a method, which an op gets as its first argument.
    Values subject() const { return m_call.receivers.empty() ? positional(0) : m_call.receivers; }
    /// The first argument after that.
    Values object() const { return positional(m_call.receivers.empty() ? 1 : 0); }

    bool named(std::string_view keyword, bool setting) const {
        return std::ranges::any_of(m_call.arguments, [&](const Given& argument) {
            return argument.keyword == keyword && (argument.values.size() != 1 || !argument.values[0].equals(!setting));
        });
    }

    bool isReader() const {
        const std::string_view name = m_call.name;
        const std::string_view verb = name.substr(0, name.find('_'));
        return isAmong(name, readers) || isAmong(verb, "plot print show display visualize visualise");
    }

    void draws(std::string_view generator) {
        if (const auto found = m_libraryState.find(generator); found != m_libraryState.end())
            m_conduct.changed.push_back(found->second);
    }

    /// What a method of that name does to a container or an array. False if it is none of those that change one.
    bool mutates(const Values& objects) {
        const std::string_view name = m_call.name;
        const bool isInPlace = name.ends_with('_') && !name.starts_with('_');
        if (isAmong(name, arrayMutators) || isInPlace) {
            add(m_conduct.changed, objects);
            return true;
        }
        if (!isAmong(name, containerMutators))
            return false;
        std::ranges::copy_if(objects, std::back_inserter(m_conduct.changed),
                             [](const Value& value) { return !value.hasSymbol(); });
        return m_conduct.sharesArguments = true;
    }

    bool onValue() {
        const auto isValue = [](const Value& value) { return isAmong(value.typeName(), valueTypes); };
        const Values& receivers = m_call.receivers;
        const bool isMethod = receivers.empty() ? isAmong(m_root, valueTypes) && m_root != m_path
                                                : std::ranges::all_of(receivers, isValue);
        if (isMethod)
            mutates(subject());
        return isMethod;
    }

    bool onKnownObject() {
        const Values objects = subject();
        if (objects.size() != 1 || !objects[0].is(Kind::Object) || membersOf(objects[0]) || m_root == m_path ||
            (objects[0].typeName() != m_root && std::ranges::count(objects[0].as()->baseTypeNames(), m_root) == 0))
            return false;
        const bool onlyReads =
            isAmong(m_call.name, observers) || (!objects[0].as()->baseTypeNames().empty() && isReader());
        if (!onlyReads)
            add(m_conduct.changed, objects);
        if (m_call.name == "shuffle")
            add(m_conduct.changed, object());
        return true;
    }

    bool inBuiltins() {
        if (m_path.empty() || m_root != m_path || m_root != m_call.name)
            return false;
        m_conduct.changesGlobals = m_path == "exec";
        m_conduct.sharesGlobals = isAmong(m_path, "globals locals") || (m_path == "vars" && m_call.arguments.empty());
        m_conduct.sharesArguments |= m_path == "vars";
        if (isAmong(m_path, "setattr delattr"))
            add(m_conduct.handed, positional(0));
        if (m_path == "next")
            add(m_conduct.changed, positional(0));
        return true;
    }

    bool inKnownLibrary() {
        if (!isAmong(m_root, readingLibraries) && !isAmong(m_root, outputLibraries) && !isPyTorch(m_path))
            return false;
        const std::string_view name = m_call.name;
        const bool isTensorFlow = m_root == "tf" || m_root == "tfds";
        // Of a subclass, the library changes nothing that the user's code has set.
        if (Values objects = m_call.receivers; !objects.empty() && !membersOf(objects[0]))
            mutates(objects);
        if (name == "shuffle" && !isTensorFlow && m_root != "sklearn")
            add(m_conduct.changed, positional(0));
        if (isAmong(name, "apply_gradients minimize") || (isTensorFlow && isAmong(name, arrayMutators)))
            handOverVariables();
        if (isAmong(name, "readinto read_direct"))
            add(m_conduct.changed, positional(0));
        if (m_root == "np")
            inNumPy();
        if (m_root == "random")
            draws("random");
        const auto isSeed = [](const Given& argument) { return argument.keyword == "random_state"; };
        const bool samples = isAmong(name, "train_test_split shuffle resample sample rvs") && m_root != "random";
        if (m_path.starts_with("np.random.") ||
            (samples && !isTensorFlow && std::ranges::none_of(m_call.arguments, isSeed)))
            draws("np.random");
        return true;
    }

    void inNumPy() {
        const std::string_view name = m_call.name;
        if (isAmong(name, "put putmask put_along_axis copyto place fill_diagonal at"))
            add(m_conduct.changed, positional(0));
        // These also take their output by position.
        if (isAmong(name,
                    "abs absolute negative sqrt square exp expm1 log log1p log2 log10 sin cos tan tanh floor ceil "
                    "rint sign reciprocal"))
            add(m_conduct.changed, positional(1));
        if (isAmong(name, "add subtract multiply divide true_divide floor_divide power mod remainder maximum minimum "
                          "matmul dot round around"))
            add(m_conduct.changed, positional(2));
        if (name == "clip")
            add(m_conduct.changed, positional(3));
    }

    void handOverVariables() {
        Values waiting;
        for (const Given& argument : m_call.arguments)
            add(waiting, argument.values);
        while (!waiting.empty()) {
            const Value next = std::move(waiting.back());
            waiting.pop_back();
            if (next.is(Kind::Tensor))
                m_conduct.changed.push_back(next);
            else if (next.isSequence() || next.as<Iterator>())
                add(waiting, partsOf(next));
        }
    }

    void handOverAll() {
        // A container that is not known keeps what it is given, and leaves it as it is.
        if (!m_call.receivers.empty() && isAmong(m_call.name, "append extend") && m_path.empty()) {
            mutates(m_call.receivers);
            return;
        }
        m_conduct.isForeign = true;
        add(m_conduct.handed, m_call.receivers);
        for (const Given& argument : m_call.arguments)
            add(m_conduct.handed, argument.values);
        draws("np.random");
        draws("random");
    }

    const UnfollowedCall& m_call;
    const Variables& m_libraryState;
    std::string m_path;
    std::string_view m_root;
    Conduct m_conduct;
};

} // namespace

Conduct conductByRules(const UnfollowedCall& call, const Variables& libraryState) {
    return Rules(call, libraryState).conduct();
}

bool isForOutput(std::string_view path) {
    return isAmong(rootOf(path), outputLibraries) || path.starts_with("absl.logging") ||
           path.starts_with("tf.summary") || path.starts_with("tf.get_logger") || path.starts_with("sys.std") ||
           path.starts_with("tf.config") || path == "os.environ";
}

bool isPyTorch(std::string_view path) {
    return isAmong(rootOf(path), pyTorchLibraries);
}

} // namespace shapescope::python
