#pragma once

#include "core/base/random.h"
#include "core/tensor/tensor.h"

namespace shapescope::sources {

/// Paints one small image. Coordinates run from 0 to 32, with y downwards, and colours are 0xRRGGBB.
class Canvas {
public:
    using Colour = std::uint32_t;
    struct Point {
        double x;
        double y;
    };
    using Points = std::vector<Point>;

    /// The key decides on the light, and on how the subject is moved, turned, scaled and mirrored.
    explicit Canvas(std::uint64_t key);

    /// One of them, by chance.
    Colour pick(std::initializer_list<Colour> colours);
    double between(double least, double most) { return least + (most - least) * m_random.unit(); }

    // These two stay in place.
    void backdrop(Colour top, Colour bottom);
    void ground(double horizon, Colour colour);

    void polygon(Colour colour, const Points& corners);
    void box(Colour colour, double left, double top, double right, double bottom);
    void disc(Colour colour, Point centre, double radius) { oval(colour, centre, radius, radius); }
    /// The part between two angles, in degrees clockwise from the right.
    void oval(Colour colour, Point centre, double across, double down, double from = 0, double to = 360);
    void stroke(Colour colour, double width, const Points& path);
    static Points arc(Point centre, double across, double down, double from, double to);
    static Point around(Point centre, double radius, double degrees) {
        return arc(centre, radius, radius, degrees, degrees)[0];
    }

    /// uint8 [32, 32, 3]
    Tensor image();

private:
    Point placed(Point point) const;
    void fill(Colour colour, const Points& corners);

    Random m_random;
    Tensor m_pixels;
    Point m_shift;
    double m_scale;
    double m_turn;
    double m_mirror;
};

} // namespace shapescope::sources
