#include "core/types/attribute.h"

#include <unordered_map>

namespace shapescope {

std::optional<Attr> attributeNamed(std::string_view parameter) {
    using enum Attr;
    static const std::unordered_map<std::string_view, Attr> attributes{
        {"axis", Axis},
        {"dim", Axis},
        {"dimension", Axis},
        {"squeeze_dims", Axis},
        {"batch_dims", BatchDims},
        {"perm", Permutation},
        {"axes", Permutation},
        {"shape", Shape},
        {"newshape", Shape},
        {"target_shape", Shape},
        {"size", Size},
        {"begin", Begin},
        {"start_indices", Begin},
        {"end", End},
        {"key", Key},
        {"depth", Depth},
        {"num_classes", Depth},
        {"num_tokens", Depth},
        {"on_value", OnValue},
        {"off_value", OffValue},
        {"minval", Low},
        {"low", Low},
        {"clip_value_min", Low},
        {"a_min", Low},
        {"x_min", Low},
        {"maxval", High},
        {"high", High},
        {"clip_value_max", High},
        {"a_max", High},
        {"x_max", High},
        {"delta", Delta},
        {"max_delta", Delta},
        {"value_range", ValueRange},
        {"method", Method},
        {"interpolation", Method},
        {"saturate", Saturate},
        {"training", Training},
        {"seed", Seed},
        {"random_state", Seed},
        {"count", Count},
        {"shift", Shift},
        {"batch_size", BatchSize},
        {"drop_remainder", DropRemainder},
        {"buffer_size", BufferSize},
        {"shuffle", Shuffle},
        {"reshuffle_each_iteration", Reshuffle},
        {"num_shards", ShardCount},
    };
    const auto found = attributes.find(parameter);
    return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

} // namespace shapescope
