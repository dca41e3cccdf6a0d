#pragma once

#include "core/checks/torch/edits.h"

// Walks from a value back to the call that decided one of its properties. Each blames it, and offers its repairs.

namespace shapescope::checks {

using Holder = live::ValueType::Holder;

/// It and its earlier forms, nearest first.
FlowValues formsBehind(const FlowValue& value);
/// The nearest of those that matches; null if none does.
const FlowValue* nearestForm(const FlowValue& value, const OpPattern& pattern);
/// The form that a component is, or the value itself.
const FlowValue& madeForm(const FlowValue& value);
/// The call that turned it into a tensor, or else the last that made it in a record; null if there is none.
const FlowValue* conversionOf(const RecordedFlow& recorded, const FlowValue& value);
/// "a PIL image", "a NumPy array"
std::string_view holderWords(const live::Leaf& leaf);

/// The sizes of one image or a batch of them, wherever their channels are.
struct Picture {
    Index channels = 0;
    Index height = 0;
    Index width = 0;
};
std::optional<Picture> pictureOf(const live::Leaf& leaf);

/// `inquiry.op` needs the value in that dtype.
void traceDType(Inquiry& inquiry, const FlowValue& value, DType wanted);
/// `inquiry.op` needs an image with its channels first, and they are on that axis.
void traceLayout(Inquiry& inquiry, const FlowValue& value, int channelAxis);
/// The value should have that many channels. False unless that is a matter of how a file is read.
bool traceChannels(Inquiry& inquiry, const FlowValue& value, Index wanted);
/// The value no longer has a row for each example. False if it has, or if no call is to blame.
bool traceBatchAxis(Inquiry& inquiry, const FlowValue& value);
/// A transform is missing after the value: blames the Compose that it has been through, or else its maker.
void blameLack(Inquiry& inquiry, const FlowValue& value, const std::string& deed);

// The families of causes, one to a file. Each is false if the matter is another.
bool causeInSetup(Inquiry& inquiry);
bool causeInUnpacking(Inquiry& inquiry);
bool causeInGradients(Inquiry& inquiry);
bool causeInBatching(Inquiry& inquiry);
bool causeInRecords(Inquiry& inquiry);
bool causeInTransforms(Inquiry& inquiry);
bool causeInTorchLosses(Inquiry& inquiry);
bool causeInModules(Inquiry& inquiry);
bool causeInTensors(Inquiry& inquiry);

/// A size of a full batch is written into an operand of `inquiry.op`, and the last batch does not have it.
bool causeInShortBatch(Inquiry& inquiry);
/// The datasets of a ConcatDataset give records that do not go together.
bool causeInParts(Inquiry& inquiry, const Lane& lane);
/// A record holds what no tensor can be made of.
bool causeInUnbatchable(Inquiry& inquiry, const Lane& lane);
/// Blames the text or the list in a record, of which a batch makes no tensor.
void blameUnstacked(Inquiry& inquiry, const Lane& lane);
/// The calls in that place that list a folder, the last one first.
std::vector<const syntax::Call*> listingsIn(const Inquiry& inquiry, const Span& place);
/// Gives the lane's loader that `collate_fn`, whose definition is `function`.
Edit withCollate(const Inquiry& inquiry, const Lane& lane, const std::string& name, const std::string& function);
/// The record's `__getitem__`, or a function in it, gave None.
bool causeInNone(Inquiry& inquiry, const live::RecordedRecord& record);
/// `__len__` counts that many records too many.
void blameLength(Inquiry& inquiry, const Lane& lane, Index surplus, const Span& counted = {});
/// Drops the last axis of one, or adds it to the other, so that a loss compares one with one.
void offerSameShapes(Inquiry& inquiry, const FlowValue& predictions, const FlowValue& labels);
/// Gives a mask or an image that size.
Edit resizedTo(const Inquiry& inquiry, const FlowValue& value, Index height, Index width);

} // namespace shapescope::checks
