#include "core/stages/sources/canvas.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <numbers>

namespace shapescope::sources {
namespace {

constexpr int side = 32;
/// Painted this many times larger and then shrunk, for smooth edges.
constexpr int zoom = 4;

cv::Scalar channelsOf(Canvas::Colour colour) {
    return cv::Scalar(colour >> 16, colour >> 8 & 255, colour & 255);
}

cv::Mat matrixOver(Tensor& pixels) {
    return {static_cast<int>(pixels.dim(0)), static_cast<int>(pixels.dim(1)), CV_8UC3,
            pixels.mutableData<std::uint8_t>()};
}

cv::Point pixelAt(Canvas::Point point) {
    return {cvFloor(point.x * zoom), cvFloor(point.y * zoom)};
}

} // namespace

Canvas::Canvas(std::uint64_t key)
    : m_random(key),
      m_pixels(Tensor::zeros(DType::UInt8, {Index{side} * zoom, Index{side} * zoom, 3})), m_shift{between(-2.2, 2.2),
                                                                                                  between(-1.4, 1.4)},
      m_scale(between(0.82, 1.08)), m_turn(between(-0.17, 0.17)), m_mirror(m_random.below(2) == 0 ? 1 : -1) {}

Canvas::Colour Canvas::pick(std::initializer_list<Colour> colours) {
    return colours.begin()[m_random.below(colours.size())];
}

void Canvas::backdrop(Colour top, Colour bottom) {
    cv::Mat pixels = matrixOver(m_pixels);
    for (int y = 0; y < side; ++y) {
        const double depth = y / (side - 1.0);
        cv::rectangle(pixels, {0, y * zoom, side * zoom, zoom},
                      channelsOf(top) * (1 - depth) + channelsOf(bottom) * depth, cv::FILLED);
    }
}

void Canvas::ground(double horizon, Colour colour) {
    fill(colour, {{0, horizon + between(-1.5, 1.5)},
                  {between(8, 24), horizon + between(-1.5, 0.5)},
                  {side, horizon + between(-1.5, 1.5)},
                  {side, side},
                  {0, side}});
}

void Canvas::polygon(Colour colour, const Points& corners) {
    Points moved;
    for (const Point& corner : corners)
        moved.push_back(placed(corner));
    fill(colour, moved);
}

void Canvas::box(Colour colour, double left, double top, double right, double bottom) {
    polygon(colour, {{left, top}, {right, top}, {right, bottom}, {left, bottom}});
}

void Canvas::oval(Colour colour, Point centre, double across, double down, double from, double to) {
    polygon(colour, arc(centre, across, down, from, to));
}

void Canvas::stroke(Colour colour, double width, const Points& path) {
    cv::Mat pixels = matrixOver(m_pixels);
    for (std::size_t i = 1; i < path.size(); ++i)
        cv::line(pixels, pixelAt(placed(path[i - 1])), pixelAt(placed(path[i])), channelsOf(colour),
                 cvRound(width * m_scale * zoom));
}

Canvas::Points Canvas::arc(Point centre, double across, double down, double from, double to) {
    const int steps = across < 3 ? 10 : 24;
    Points points;
    for (int i = 0; i <= steps; ++i) {
        const double angle = (from + (to - from) * i / steps) * std::numbers::pi / 180;
        points.push_back({centre.x + across * std::cos(angle), centre.y + down * std::sin(angle)});
    }
    return points;
}

Tensor Canvas::image() {
    Tensor result = Tensor::allocate(DType::UInt8, {side, side, 3});
    cv::Mat small = matrixOver(result);
    cv::resize(matrixOver(m_pixels), small, small.size(), 0, 0, cv::INTER_AREA);
    const double light = between(0.88, 1.04);
    cv::multiply(small, cv::Scalar{light * between(0.96, 1.04), light, light * between(0.96, 1.04)}, small);
    return result;
}

Canvas::Point Canvas::placed(Point point) const {
    constexpr double middle = side / 2.0;
    const double x = (point.x - middle) * m_scale * m_mirror, y = (point.y - middle) * m_scale;
    return {middle + m_shift.x + x - y * m_turn, middle + m_shift.y + y + x * m_turn};
}

void Canvas::fill(Colour colour, const Points& corners) {
    std::vector<cv::Point> outline;
    for (const Point& corner : corners)
        outline.push_back(pixelAt(corner));
    cv::fillPoly(matrixOver(m_pixels), outline, channelsOf(colour));
}

} // namespace shapescope::sources
