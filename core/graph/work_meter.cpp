#include "core/graph/work_meter.h"

#include "core/base/error.h"

namespace shapescope {
namespace {

// docs/limits.md states these.
constexpr std::size_t mostMeteredTurns = 3'000'000;
constexpr std::size_t bytesPerTurn = 2048;

thread_local int liveMeters = 0;
thread_local std::size_t meteredTurns = 0;

} // namespace

WorkMeter::WorkMeter(const Environment& environment) : m_isBounded(environment.isBounded) {
    if (liveMeters++ == 0)
        meteredTurns = 0;
}

WorkMeter::~WorkMeter() {
    --liveMeters;
}

void WorkMeter::countTurn(std::span<const Tensor> values) {
    if (!m_isBounded)
        return;
    ++meteredTurns;
    for (const Tensor& value : values)
        meteredTurns += value.byteSize() / bytesPerTurn;
    if (meteredTurns > mostMeteredTurns)
        throw Error(code::Unsupported, "This loop takes more work than a check may do, and may have no end")
            .helping("A run follows it for as long as it takes");
}

} // namespace shapescope
