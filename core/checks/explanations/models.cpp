#include "core/checks/explanations/entry.h"

// What a model, a layer or a loss refuses. The phrases are those of Keras 1, 2 and 3, and of TensorFlow 1's feeds.

namespace shapescope::checks {
namespace {

constexpr Entry modelsTable[] = {
    {code::ModelInput, "The features do not fit the model",
     "Input*of layer sequential*is incompatible with the layer|Input*of layer functional*is incompatible with the "
     "layer|Input*of layer model*is incompatible with the layer|Input*is incompatible with layer sequential|Input*is "
     "incompatible with layer model|is incompatible with the layer: expected shape=|when calling "
     "Sequential.call()*is incompatible with the layer: expected axis|Invalid input shape for input|Layer*expects*"
     "input*but it received|Missing data for input|No data provided for|Model was constructed with shape|The "
     "structure of inputs doesn't match the expected structure|Data is expected to be in format|Error when checking "
     "input|Error when checking model input|Error when checking : expected|Error when checking: expected|Cannot feed "
     "value of shape|Output of generator should be a tuple|Failed to find data adapter|Unrecognized data type: x=",
     "A model takes batches. Its input's shape is that of one example, and Keras puts the batch axis in front, as "
     "`None`. So `Input((28, 28, 1))` needs `[N, 28, 28, 1]`. Compare the two shapes in the message. One axis too few "
     "is a missing `batch`, or a missing channel axis on grey images. One too many is a second `batch`, or the number "
     "of examples written into `input_shape`. Other sizes call for a resize.\n\nA model with several inputs takes a "
     "tuple in their order, or a dict with their names. In TensorFlow 1 the same holds for each placeholder and the "
     "value that `feed_dict` gives it, be that features or labels.",
     R"py(
from tensorflow.keras import Input, Sequential, layers

ds = tf.data.Dataset.from_tensor_slices((tf.ones([8, 28, 28, 1]), tf.ones([8, 1])))
+ds = ds.batch(4)
model = Sequential([Input((28, 28, 1)), layers.Flatten(), layers.Dense(1)])
model.compile("adam", "mse")
model.fit(ds)
)py"},
    {code::LayerInput, "A layer cannot work on what it gets",
     "Input*of layer*is incompatible with the layer|Input*is incompatible with layer|Computed output size would "
     "be|Negative dimension size caused by subtracting|One of the dimensions in the output is <= 0|layer requires "
     "inputs with matching shapes|can only merge layers with matching output shapes|Inputs have incompatible "
     "shapes|Operands could not be broadcast together with shapes (|merge layer should be called on a list|layer "
     "should be called on a list of|Incompatible input shapes: axis values|Dimension incompatibility|total size of "
     "the tensor must be unchanged|total size of new array must be unchanged|Layer should be passed an input_shape "
     "with at least|dimension of the inputs*should be defined|shape of the input to Flatten is not fully "
     "defined|Shapes used to initialize variables must be fully-defined|Input size must be at least|The input must "
     "have 3 channels; |Depth of input*is not a multiple of input depth of filter|input depth must be evenly "
     "divisible by filter depth|number of input channels does not match corresponding dimension of filter|An "
     "initial_state was passed that is not compatible",
     "Each layer takes what the one before it gives. `ndim` in the message counts the axes, with that of the batch: "
     "Conv2D needs 4, and Conv1D and the recurrent layers need 3. A recurrent layer gives only its last step, with 2 "
     "axes, so one that feeds another needs `return_sequences=True`.\n\nEvery convolution without "
     "`padding=\"same\"` and every pooling makes an image smaller, until nothing is left for the next. Layers that "
     "merge need equal sizes, and Reshape must keep the number of items.",
     R"py(
from tensorflow.keras import Input, Sequential, layers

ds = tf.data.Dataset.from_tensor_slices((tf.ones([8, 10, 3]), tf.ones([8, 1]))).batch(4)
model = Sequential([
    Input((10, 3)),
-    layers.LSTM(16),
+    layers.LSTM(16, return_sequences=True),
    layers.LSTM(16),
    layers.Dense(1),
])
model.compile("adam", "mse")
model.fit(ds)
)py"},
    {code::ModelLabels, "The labels do not fit the loss",
     "Arguments target and output must have the same|Argument output must have rank (ndim) target.ndim - 1|logits and "
     "labels must|labels and logits must|labels.shape must equal logits.shape|The shape of labels*should equal the "
     "shape of logits|Rank of labels*should equal rank of logits minus 1|labels must be 1-D|Shapes (None,*) and "
     "(None,*) are incompatible|Shapes (?,*) and (?,*) are incompatible|Shapes (*, 1) and (*, *) are "
     "incompatible|Dimensions must be equal, but are*compile_loss|Dimensions must be equal, but are*node "
     "mean_*_error/|Incompatible shapes:*node compile_loss/|Incompatible shapes:*node *mean_squared_error/|Can not "
     "squeeze dim[1], expected a dimension of 1, got|Error when checking target|Error when checking model target|You "
     "are passing a target array of shape|A target array with shape*was passed for an output of shape|y_true and "
     "y_pred have different structures|Found unexpected losses or metrics that do not correspond to any Model "
     "output|Expected keys*in loss dict|in the loss argument, can't be found in|Target data is missing|No gradients "
     "provided for any variable|Found a sample_weight array with shape|weights can not be broadcast to "
     "values|class_weight not supported for 3+ dimensional targets",
     "The loss compares the labels with what the last layer gives. `sparse_categorical_crossentropy` takes one class "
     "number for each example, `[N]`, and `categorical_crossentropy` takes a one-hot row, `[N, classes]`. For either, "
     "the last layer has one unit for each class. `binary_crossentropy` and the losses of regression take labels of "
     "the predictions' own shape.\n\nPredictions with more axes than the labels come from a missing Flatten or "
     "global pooling, or from `return_sequences=True` on the last recurrent layer. A model with several outputs needs "
     "labels for each.",
     R"py(
from tensorflow.keras import Input, Sequential, layers

ds = tf.data.Dataset.from_tensor_slices((tf.ones([6, 4]), [0, 1, 2, 0, 1, 2])).batch(3)
model = Sequential([Input((4,)), layers.Dense(3, activation="softmax")])
-model.compile("adam", "categorical_crossentropy")
+model.compile("adam", "sparse_categorical_crossentropy")
model.fit(ds)
)py"},
    {code::ModelSetup, "The model is not put together, compiled or trained as Keras needs",
     "You must call compile() before|You must compile*model before|must be compiled before being used|No loss to "
     "compute|No loss found|cannot be compiled because it has no loss|Could not interpret loss identifier|Could not "
     "interpret metric identifier|Could not interpret activation function|Unknown loss function|Unknown metric "
     "function|Unknown activation function|Only instances of keras.Layer can be added|added layer must be an "
     "instance of class Layer|values must be KerasTensors|Output tensors*Model must be the output of|Input "
     "tensors*must come from|Graph disconnected|is not connected to inputs|first layer in a Sequential model must "
     "get an|has already been configured to use input shape|This model has not yet been built|but the layer isn't "
     "built|y should not be passed|y argument is not supported when using|validation_split is only supported for",
     "A Sequential is a list of layers that have been made, with brackets after their names. A functional model is "
     "made of tensors: call each layer on the result of the one before, and give `Model` every Input that its outputs "
     "depend on.\n\n`fit` and `evaluate` need a model that is compiled with a loss. A dataset or a generator brings "
     "its own labels and batches, so `y` and `validation_split` are for arrays only.",
     R"py(
from tensorflow.keras import Input, Sequential, layers

ds = tf.data.Dataset.from_tensor_slices((tf.ones([8, 4]), tf.ones([8, 1]))).batch(4)
model = Sequential([Input((4,)), layers.Dense(1)])
+model.compile("adam", "mse")
model.fit(ds)
)py"},
};

} // namespace

std::vector<Entry> modelEntries() {
    return {std::begin(modelsTable), std::end(modelsTable)};
}

} // namespace shapescope::checks
