#pragma once

#include "core/base/coverage.h"
#include "core/inspect/diagnostic.h"
#include "core/inspect/model_report.h"
#include "core/inspect/spec.h"
#include "core/tensor/observations.h"

namespace shapescope {

struct StageReport {
    int number = 0;
    std::string op;
    std::string title;
    int line = 0;
    std::vector<int> inputs;
    /// Empty where it cannot be worked out.
    std::optional<DatasetSpec> type;
    /// TensorFlow could build it, and Shapescope can run it.
    bool canRun = false;
    /// As they are written, by parameter name.
    Settings arguments;
    /// Of a script: the last variable that it was assigned to, if any.
    std::string variable;
    /// The names of the classes that its function compares a label with.
    std::vector<std::string> comparedClasses;
    /// Of a script: its call, and in a chain from the method's name on. Of a bypassed stage it lies in a comment.
    Span span;
    /// False if it is bypassed.
    bool enabled = true;
    /// If a live run recorded it and did not keep all its values: what was kept, as a sentence without a full stop.
    std::string thinning;
};

/// A tensor that a script assigned outside any dataset.
struct TensorReport {
    std::string name;
    int line = 0;
    TensorSpec type;
    /// What `sess.run` or `eval` gave.
    std::optional<Shape> runShape;
};

/// How far the live run behind a report of PyTorch got.
struct LiveExtent {
    /// "3.11.2" and "2.5.1"
    std::string python;
    std::string torch;
    /// It was to try every record.
    bool isScan = false;
    /// Why it stopped before it had seen what it was to see, as a sentence without a full stop; else empty.
    std::string interruption;
    /// Over all datasets: the records that were tried, and how many there are; negative if that is not known.
    Index recordsSeen = 0;
    Index recordCount = -1;
};

struct Analysis;

struct Report {
    /// The script or pipeline file; empty if there is none.
    std::string file;
    /// The text of a script, to which the numbers of lines refer; null for a pipeline.
    SourcePtr source;
    /// Inputs come before the stages that read them. Numbers count from 1.
    std::vector<StageReport> stages;
    /// The number of the stage that runs; 0 if there is none.
    int output = 0;
    std::vector<TensorReport> tensors;
    /// Those that are no part of another, in the order in which they are made.
    std::vector<ModelReport> models;
    std::vector<Diagnostic> diagnostics;
    Coverage coverage;
    /// In the order of the stages. An answer may bring up further ones.
    std::vector<Question> questions;
    /// Of a script, in the order of their lines.
    std::vector<FoundPipeline> pipelines;
    /// The "Model expects" stage for what a script states of its Keras model.
    std::optional<Stage> modelStage;

    /// Empty unless the stages are those that a live run recorded.
    std::optional<LiveExtent> recorded;

    // After a run
    std::optional<Index> elements;
    std::vector<Element> samples;
    RunEvidence evidence;
    double seconds = 0;

    /// Opaque: what `run` and `addFixes` go on from.
    std::shared_ptr<const Analysis> analysis;

    int count(Severity severity) const;
    /// Null if there is no such stage.
    const StageReport* stage(int number) const;
    /// Null if there is no such stage, or its type cannot be worked out.
    const DatasetSpec* typeOf(int number) const;
    bool canRun(int number) const;
    /// Null if there is no such model.
    const ModelReport* model(int number) const;
    /// Some model gets the elements of that stage, or for 0 of any.
    bool feedsModel(int stage = 0) const;
    /// The first stage that this one reads; 0 if there is none.
    int inputOf(int number) const;
};

} // namespace shapescope
