#pragma once

#include "core/inspect/examples.h"
#include "core/tensor/fault.h"

// Detail that no run keeps. Randomness depends on the seed alone, so running again gives the same elements.

namespace shapescope {

/// Of the numbers in one tensor. The range and the sum leave out what is not finite.
struct ValueSummary {
    Index finiteCount = 0;
    Index nanCount = 0;
    Index infinityCount = 0;
    double least = 0;
    double most = 0;
    double sum = 0;
};

/// The element that holds an example, or the reason why there is none.
struct ElementDetail {
    enum class State { Found, Failed, PastTheEnd };

    /// That of the OpenFile.
    std::uint64_t revision = 0;
    int stage = 0;
    DatasetSpec type;
    /// The one asked for, with a position that the element has.
    ExampleIndex example;
    State state = State::PastTheEnd;
    /// The position of the element, or else the number of elements that there are.
    Index index = 0;
    Element element;
    /// For each component.
    std::vector<ValueSummary> summaries;
    /// Of the example.
    std::optional<RecordPlace> record;
};

/// What one stage did with a record.
struct Visit {
    enum class Outcome { Passed, Failed, Dropped, NotYet };

    int stage = 0;
    Outcome outcome = Outcome::Passed;
    ExampleIndex index;
    /// The element that holds it, or its failure.
    Element element;
    /// The record's own part of each component, which in a batch is one row.
    std::vector<Tensor> components;
};

/// What an expression in the person's code stood for, the first time that it was traced.
struct TracedExpression {
    Span span;
    /// Of a tensor or a dataset.
    std::optional<TensorSpec> type;
    /// Of anything else: as Python prints it.
    std::string text;
};

} // namespace shapescope
