"""A pipeline as a dataset of TensorFlow's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from ._elements import ArraySpec, Ragged, Sparse
from ._loading import Batches


def _signature_of(spec: ArraySpec) -> Any:
    dtype = tf.string if spec.dtype.hasobject else tf.as_dtype(spec.dtype)
    if spec.kind == "sparse":
        return tf.SparseTensorSpec(spec.shape, dtype)
    if spec.ragged_rank > 0:
        return tf.RaggedTensorSpec(spec.shape, dtype, spec.ragged_rank)
    return tf.TensorSpec(spec.shape, dtype)


def _tensor_of(signature: Any, value: Any) -> Any:
    if isinstance(value, Ragged):
        return tf.RaggedTensor.from_row_splits(_tensor_of(signature, value.values), value.row_splits, validate=False)
    if isinstance(value, Sparse):
        return tf.SparseTensor(value.indices, _tensor_of(signature, value.values), value.dense_shape)
    return tf.convert_to_tensor(value, signature.dtype)


def dataset_of(batches: Batches) -> Any:
    signature = tf.nest.map_structure(_signature_of, batches.element_spec)

    def converted() -> Iterator[Any]:
        for element in batches:
            yield tf.__internal__.nest.map_structure_up_to(signature, _tensor_of, signature, element)

    is_dense = all(isinstance(leaf, tf.TensorSpec) for leaf in tf.nest.flatten(signature))
    dataset = tf.data.Dataset.from_generator(batches.__iter__ if is_dense else converted, output_signature=signature)
    length = batches._about["length"]
    # A resumed epoch is shorter than the others.
    is_promised = length != tf.data.UNKNOWN_CARDINALITY and batches.state_dict()["position"] == 0
    return dataset.apply(tf.data.experimental.assert_cardinality(length)) if is_promised else dataset
