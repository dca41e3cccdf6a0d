#include "tests/support/objects.h"

#include "core/pipeline/library.h"
#include "tests/support/data_files.h"

#include <map>

namespace shapescope::testing {

std::optional<std::string> objectOfType(const std::string& type) {
    static const std::map<std::string, std::string> objects{
        {"Activation", "tf.keras.layers.Activation('relu')"},
        {"ArgumentParser", "argparse.ArgumentParser()"},
        {"BatchSequence", "tf.keras.preprocessing.image.ImageDataGenerator().flow(np.zeros((2, 4, 4, 1)))"},
        {"Bidirectional", "tf.keras.layers.Bidirectional(tf.keras.layers.GRU(2))"},
        {"ArgumentScope", "tf.contrib.layers.arg_scope([])"},
        {"CClass", "np.c_"},
        {"CompiledMetrics", "tf.keras.Sequential([tf.keras.layers.Flatten()]).compiled_metrics"},
        {"Coordinator", "tf.train.Coordinator()"},
        {"DType", "tf.int32"},
        {"DataSet", "tf.examples.tutorials.mnist.input_data.read_data_sets('.').train"},
        {"Dataset", "tf.data.Dataset.range(3)"},
        {"DatasetBuilder", "tfds.builder('mnist')"},
        {"DynamicRaggedShape", "tf.shape(tf.ragged.constant([[1], []]))"},
        {"EinsumDense", "tf.keras.layers.EinsumDense('ab,bc->ac', 2)"},
        {"Example", "tf.train.Example()"},
        {"Generator", "np.random.default_rng(1)"},
        {"Graph", "tf.Graph()"},
        {"Image", "tf.keras.utils.load_img('a.png')"},
        {"ImageDataGenerator", "tf.keras.preprocessing.image.ImageDataGenerator(rescale=0.5, zoom_range=0.1)"},
        {"GraphCell", "tf.compat.v1.nn.rnn_cell.LSTMCell(2)"},
        {"GraphInitializer", "tf.compat.v1.zeros_initializer()"},
        {"GraphOptimizer", "tf.compat.v1.train.AdamOptimizer()"},
        {"GraphPenalty", "tf.contrib.layers.l2_regularizer(1)"},
        {"InstanceDict", "Plain().__dict__"},
        {"Iterator", "tf.compat.v1.data.make_one_shot_iterator(tf.data.Dataset.range(3))"},
        {"LabelBinarizer", "sklearn.preprocessing.LabelBinarizer().fit([1, 2, 3])"},
        {"LabelEncoder", "sklearn.preprocessing.LabelEncoder().fit([1, 2, 3])"},
        {"Lambda", "tf.keras.layers.Lambda(lambda x: x)"},
        {"Loss", "tf.keras.losses.SparseCategoricalCrossentropy()"},
        {"Layer", "keras_model.layers[1]"},
        {"Model", "keras_model"},
        {"Functional", "keras_model"},
        {"KerasLayer", "tensorflow_hub.KerasLayer('a', output_shape=[2])"},
        {"Match", "re.match('(a)', 'a')"},
        {"Metric", "tf.keras.metrics.Precision()"},
        {"ApplicationLayer", "tf.keras.applications.ConvNeXtTiny(weights=None).layers[8]"},
        {"MinMaxScaler", "sklearn.preprocessing.MinMaxScaler()"},
        {"NpzFile", "np.load('arrays.npz')"},
        {"OneHotEncoder", "sklearn.preprocessing.OneHotEncoder().fit([[1], [2]])"},
        {"Path", "pathlib.Path('lines.txt')"},
        {"PyDataset", "tf.keras.utils.PyDataset()"},
        {"Permute", "tf.keras.layers.Permute((2, 1))"},
        {"Operation", "tf.no_op()"},
        {"Path", "pathlib.Path('lines.txt')"},
        {"QueueReader", "tf.compat.v1.TFRecordReader()"},
        {"RClass", "np.r_"},
        {"RNN", "tf.keras.layers.RNN(tf.keras.layers.GRUCell(2))"},
        {"RaggedTensor", "tf.ragged.constant([[1, 2], [3]])"},
        {"Random", "random.Random(1)"},
        {"RandomGenerator", "tf.random.Generator.from_seed(1)"},
        {"RandomState", "np.random.RandomState(1)"},
        {"Reshape", "tf.keras.layers.Reshape((-1,))"},
        {"Sequential", "tf.keras.Sequential([tf.keras.layers.Flatten()])"},
        {"Saver", "tf.compat.v1.train.Saver()"},
        {"ScopeChange", "tf.compat.v1.variable_scope('a')"},
        {"Session", "tf.compat.v1.Session()"},
        {"SparseTensor", "tf.sparse.from_dense([[0, 1]])"},
        {"SpectralNormalization", "tf.keras.layers.SpectralNormalization(tf.keras.layers.Dense(2))"},
        {"SplitDict", "tfds.builder('mnist').info.splits"},
        {"StackedRNNCells", "tf.keras.layers.StackedRNNCells([tf.keras.layers.GRUCell(2)])"},
        {"StandardScaler", "sklearn.preprocessing.StandardScaler()"},
        {"StaticHashTable", "tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(['a'], [1]), -1)"},
        {"SummaryWriter", "tf.compat.v1.summary.FileWriter('.')"},
        {"Tensor", "tf.Variable([[1.0, 2.0]])"},
        {"TensorArray", "tf.TensorArray(tf.int32, 2)"},
        {"TensorShape", "tf.TensorShape([2, None])"},
        {"Tokenizer", "tf.keras.preprocessing.text.Tokenizer(5)"},
        {"TimeDistributed", "tf.keras.layers.TimeDistributed(tf.keras.layers.Dense(2))"},
        {"VariableScope", "tf.compat.v1.get_variable_scope()"},
        {"bytes", "b'a b'"},
        {"csr_matrix", "sklearn.preprocessing.OneHotEncoder().fit_transform([[1], [2]])"},
        {"dict", "{'a': 1}"},
        {"dict_values", "{'a': 1}.values()"},
        {"file", "open('lines.txt')"},
        {"function", "Plain.size"},
        {"int", "3"},
        {"iterator", "iter([1, 2])"},
        {"list", "[3, 1, 2]"},
        {"ndarray", "np.arange(6).reshape(2, 3)"},
        {"set", "{1, 2}"},
        {"str", "'a b,c {}'"},
        {"tuple", "(1, 2)"}};
    if (const auto found = objects.find(type); found != objects.end())
        return found->second;
    const Op* layer = library().find("tf.keras.layers." + type);
    if (!layer)
        return std::nullopt;
    // Every other layer is content with 2 for each size that it needs.
    std::string arguments;
    for (const Parameter& parameter : parametersOf(*layer))
        if (parameter.name == "num_tokens" || parameter.name == "num_bins" ||
            (parameter.defaultText.empty() && parameter.kind == Parameter::Kind::Ordinary))
            arguments += std::string(parameter.name) + (parameter.name == "rate"     ? "=0.5, "
                                                        : parameter.name == "factor" ? "=1, "
                                                                                     : "=2, ");
    return layer->name + "(" + arguments + ")";
}

void writeFilesOfObjects(const Scratch& folder) {
    folder.write("lines.txt", "one\ntwo\n");
    shell(folder, "/usr/bin/python3 -c 'import numpy; numpy.savez(\"arrays.npz\", a=[1, 2])'");
}

} // namespace shapescope::testing
