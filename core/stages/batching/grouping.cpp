#include "core/base/text.h"
#include "core/stages/batching/padding.h"
#include "core/stages/functions.h"
#include "core/stages/inner_cursor.h"
#include "core/stages/rows.h"

// The stages that gather elements by key or by length.

namespace shapescope {
namespace {

using enum StageInfo::Group;
constexpr auto function = Field::Kind::Function;

struct Grouping {
    std::function<Index(const std::vector<Tensor>& components)> keyOf;
    std::function<Index(Index key)> sizeOf;
    std::function<DatasetPtr(Index key, DatasetPtr window)> reduce;
};

class GroupIterator : public ElementIterator {
public:
    GroupIterator(Run& run, StepPtr step, const Dataset& source, Grouping grouping)
        : ElementIterator(run, std::move(step)), m_input(source.iterate(run)), m_grouping(std::move(grouping)) {}

private:
    bool next(Element& element) override {
        while (!m_flushed || !m_flushed->next(element, wanted())) {
            m_flushed.reset();
            if (!m_input.next(element)) {
                if (m_groups.empty())
                    return false;
                flush(m_groups.begin()->first, element);
            } else if (element.failure) {
                break;
            } else {
                add(element);
            }
        }
        return true;
    }

    void add(Element& element) {
        const Index key = m_grouping.keyOf(element.components);
        if (!m_sizes.contains(key))
            m_sizes.emplace(key, m_grouping.sizeOf(key));
        Chunk& group = m_groups[key];
        group.push_back(std::exchange(element, {}));
        if (std::ssize(group) == m_sizes[key])
            flush(key, element);
    }

    /// `witness` is blamed if the group cannot be reduced.
    void flush(Index key, Element& witness) {
        Chunk group = std::move(m_groups.extract(key).mapped());
        witness = group[0];
        m_flushed.emplace(run(), m_grouping.reduce(key, StoredDataset::make(std::move(group))), witness.lineage);
    }

    Cursor m_input;
    Grouping m_grouping;
    std::map<Index, Chunk> m_groups;
    std::map<Index, Index> m_sizes;
    std::optional<InnerCursor> m_flushed;
};

Value groupByWindow(Call& call) {
    const StageInput input(call);
    if (call.has("window_size") == call.has("window_size_func"))
        throw Error(code::WrongArguments, "group_by_window needs either window_size or window_size_func");
    const TensorType key{DType::Int64, {}};
    std::vector<Symbol> inputs{input.symbol, countArgument(call, "window_size", 0)};
    const auto compileCount = [&](const char* parameter, const ElementType& arguments) {
        FunctionTrace traced(call, parameter, arguments);
        return traced.compile({traced.scalar(DType::Int64, code::InvalidArgument, "one int64")}, inputs);
    };
    const auto bindKey = compileCount("key_func", input.type.element);
    const auto bindSize =
        call.has("window_size") ? nullptr : compileCount("window_size_func", ElementType::single(key));
    const TensorType window = TensorType::of(DatasetType{input.type.element, {}, 0, input.type.batchAxes});
    FunctionTrace reducer(call, "reduce_func", ElementType::tuple(std::vector{key, window}));
    const Symbol reduced = reducer.dataset();
    const auto bindReducer = reducer.compile({reduced}, inputs);
    DatasetType type = *reduced.type().dataset;
    type.cardinality = {};
    return emitDataset(call, inputs, type, [=, step = call.step()](Frame& in) {
        return datasetOf([source = datasetIn(in[0]), size = in[1], keys = bindKey(in), reduces = bindReducer(in),
                          sizes = bindSize ? std::optional(bindSize(in)) : std::nullopt, step](Run& run) {
            Grouping grouping;
            grouping.keyOf = [caller = Caller(run, keys, step)](const std::vector<Tensor>& components) mutable {
                return caller(components)[0].integerAt();
            };
            grouping.sizeOf = [&run, size, sizes, step](Index of) {
                return sizes ? checkedCount(Caller(run, *sizes, step)({Tensor::scalar(of)})[0], "window_size_func", 1)
                             : checkedCount(size, "window_size", 1);
            };
            grouping.reduce = [caller = Caller(run, reduces, step)](Index of, DatasetPtr members) mutable {
                return datasetIn(caller({Tensor::scalar(of), Tensor::holding(std::move(members))})[0]);
            };
            return std::make_unique<GroupIterator>(run, step, *source, std::move(grouping));
        });
    });
}

struct Buckets {
    std::vector<Index> boundaries;
    std::vector<Index> batchSizes;
    bool padsToBoundary = false;

    Index bucketOf(const Tensor& length) const {
        if (length.size() != 1)
            throw Error(code::RankMismatch, "element_length_func must return one number, but returns the shape {}",
                        length.shape().text())
                .blaming(valueOf("element_length_func"));
        const auto isAbove = [&](Index boundary) { return static_cast<double>(boundary) > length.realAt(); };
        return std::ranges::find_if(boundaries, isAbove) - boundaries.begin();
    }

    /// What sizes that are left open are padded to; -1 for the largest in the batch.
    Index fillerOf(Index bucket) const {
        if (padsToBoundary && bucket == std::ssize(boundaries))
            throw Error(code::PaddedShapeMismatch,
                        "pad_to_bucket_boundary needs every length to be below the last boundary")
                .blaming(valueOf("bucket_boundaries"));
        return padsToBoundary ? boundaries[bucket] - 1 : -1;
    }
};

Value bucketBySequenceLength(Call& call) {
    const StageInput input(call);
    const bool pads = !call.flag("no_padding");
    const Buckets buckets{call.integers("bucket_boundaries"), call.integers("bucket_batch_sizes"),
                          pads && call.flag("pad_to_bucket_boundary")};
    if (buckets.batchSizes.size() != buckets.boundaries.size() + 1)
        throw Error(code::InvalidArgument, "With {} there are {}, but bucket_batch_sizes has {}",
                    counted(std::ssize(buckets.boundaries), "boundary", "boundaries"),
                    counted(std::ssize(buckets.boundaries) + 1, "bucket"),
                    counted(std::ssize(buckets.batchSizes), "size"))
            .blaming(valueOf("bucket_batch_sizes"))
            .blaming(valueOf("bucket_boundaries"));
    FunctionTrace measure(call, "element_length_func", input.type.element);
    const Components length = measure.components();
    if (length.structure.kind != Structure::Kind::Leaf || !isReal(length.symbols[0].dtype()) ||
        length.symbols[0].shape().count().value_or(1) != 1)
        throw measure.faultOf(Error(code::RankMismatch, "element_length_func must return one number, but returns {}",
                                    length.type().text())
                                  .blaming(rankOf("result")));
    const std::optional<Padding> padding = pads ? std::optional(Padding(call, input.type.element)) : std::nullopt;
    std::vector<Symbol> inputs{input.symbol};
    if (padding)
        inputs.insert(inputs.end(), padding->inputs.begin(), padding->inputs.end());
    const auto bind = measure.compile(length.symbols, inputs);

    DatasetType type{padding ? padding->examples : input.type.element, {}, 0, input.type.batchAxes + 1};
    const Batching plain{call.step(), joinersFor(type.element), 0, call.flag("drop_remainder")};
    const Dim axis = Dim::unknown("Each bucket has its own batch size", 1, std::ranges::max(buckets.batchSizes));
    for (TensorType& component : type.element.components)
        component = batchedType(std::move(component), axis);
    return emitDataset(call, inputs, type, [=, isWhole = padding ? padding->isWhole : std::vector<bool>()](Frame& in) {
        return datasetOf([=, source = datasetIn(in[0]), lengths = bind(in), extras = in.rest(1)](Run& run) {
            Grouping grouping;
            grouping.keyOf =
                [buckets, caller = Caller(run, lengths, plain.step)](const std::vector<Tensor>& components) mutable {
                    return buckets.bucketOf(caller(components)[0]);
                };
            grouping.sizeOf = [buckets](Index bucket) {
                return checkedCount(Tensor::scalar(buckets.batchSizes[bucket]), "bucket_batch_sizes", 1);
            };
            grouping.reduce = [=](Index bucket, DatasetPtr members) {
                Batching batching = plain;
                batching.size = buckets.batchSizes[bucket];
                if (pads)
                    batching.joiners = paddingJoiners(extras, isWhole, buckets.fillerOf(bucket));
                return batched(std::move(members), std::move(batching));
            };
            return std::make_unique<GroupIterator>(run, plain.step, *source, std::move(grouping));
        });
    });
}

} // namespace

void registerGrouping(Registry& registry) {
    addStage(registry, OpKind::Group,
             {"group_by_window",
              "Group by key",
              Batch,
              "self, key_func, reduce_func, window_size=None, window_size_func=None, name=None",
              "Sorts elements into windows by a key, and replaces each full window by the dataset made from it.",
              {{"key_func", function, "Returns one int64 for an element.", "lambda *parts: 0"},
               {"reduce_func", function, "Gets a key and its window, and returns a dataset.",
                "lambda key, window: window.batch(32)"},
               {"window_size", Field::Kind::Integer, "How many elements fill a window.", "32"}}},
             groupByWindow);
    std::vector<Field> fields{
        {"element_length_func", function, "Returns an element's length.", "lambda first, *rest: tf.size(first)"},
        {"bucket_boundaries", Field::Kind::Expression, "The lengths at which the next bucket starts.", "[8, 16]"},
        {"bucket_batch_sizes", Field::Kind::Expression,
         "The batch size of each bucket: one more than there are boundaries.", "[32, 32, 32]"},
        {"pad_to_bucket_boundary", Field::Kind::Flag, "Pads to the longest length that the bucket could hold."}};
    std::ranges::move(paddingFields(), std::back_inserter(fields));
    addStage(
        registry, OpKind::Bucket,
        {"bucket_by_sequence_length", "Bucket by length", Batch,
         "self, element_length_func, bucket_boundaries, bucket_batch_sizes, padded_shapes=None, padding_values=None, "
         "pad_to_bucket_boundary=False, no_padding=False, drop_remainder=False, name=None",
         "Batches examples of similar length together, so that little padding is needed.", fields},
        bucketBySequenceLength);
}

} // namespace shapescope
