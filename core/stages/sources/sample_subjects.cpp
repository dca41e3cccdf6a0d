#include "core/stages/sources/sample_subjects.h"

namespace shapescope::sources {
namespace {

using Colour = Canvas::Colour;
using Point = Canvas::Point;

constexpr Colour white = 0xFAFAF5, black = 0x20222C, red = 0xE03131, orange = 0xFB8C1E, yellow = 0xFFD43B,
                 green = 0x3FA34D, darkGreen = 0x1E6B3A, blue = 0x2270D8, violet = 0x8A4FD0, brown = 0x7A4B27;

Colour bright(Canvas& c) {
    return c.pick({red, orange, blue, violet, 0xE8488A, 0x12A594});
}

void sky(Canvas& c) {
    c.backdrop(c.pick({0x58A9EE, 0x7CC0F4, 0x6F9FE8}), c.pick({0xDDF1FF, 0xFFE6C7, 0xC6ECF7}));
}

void night(Canvas& c) {
    c.backdrop(c.pick({0x0E1638, 0x1D1442}), c.pick({0x2C4178, 0x4A3478}));
    for (int i = 0; i < 9; ++i)
        c.disc(0xE8ECFF, {c.between(0, 32), c.between(0, 32)}, 0.4);
}

void table(Canvas& c) {
    c.backdrop(c.pick({0xFFF1DC, 0xE2F0FB, 0xF5E6F7, 0xE4F5E6}), c.pick({0xF3D9BC, 0xBFD9EE, 0xDDD0EC}));
}

void balloon(Canvas& c) {
    sky(c);
    const Colour cloth = bright(c);
    c.stroke(brown, 0.5, {{12, 20}, {14, 26}, {18, 26}, {20, 20}});
    c.polygon(cloth, {{8.5, 16}, {23.5, 16}, {18.5, 23}, {13.5, 23}});
    c.disc(cloth, {16, 11.5}, 9);
    c.oval(c.pick({white, yellow}), {16, 12.5}, 5.5, 10);
    c.oval(cloth, {16, 12.5}, 2, 10);
    c.box(brown, 13.6, 26, 18.4, 29.5);
}

void cactus(Canvas& c) {
    c.backdrop(c.pick({0xFFB36B, 0x8CCBF2, 0xF9C98A}), 0xFFF0CF);
    c.ground(25, 0xE5B86B);
    const Colour skin = c.pick({green, 0x2E8B57});
    c.stroke(skin, 5, {{16, 6}, {16, 27}});
    c.stroke(skin, 3.2, {{8.5, c.between(9, 13)}, {8.5, 18}, {10, 20}, {16, 20}});
    c.stroke(skin, 3.2, {{23.5, c.between(7, 11)}, {23.5, 14}, {22, 16}, {16, 16}});
    c.stroke(darkGreen, 0.5, {{16, 7}, {16, 27}});
}

void car(Canvas& c) {
    sky(c);
    c.ground(21, 0x8A8F99);
    const Colour paint = bright(c);
    c.polygon(paint, {{7, 16}, {10.5, 9}, {20, 9}, {24.5, 16}});
    c.stroke(paint, 6.5, {{5.5, 18.5}, {26.5, 18.5}});
    c.polygon(0xDFF4FF, {{9.7, 15}, {11.7, 10.7}, {19.2, 10.7}, {21.8, 15}});
    c.stroke(paint, 1, {{15.5, 10}, {15.5, 16}});
    c.disc(yellow, {28.3, 17.7}, 1.1);
    for (const double x : {9.0, 23.0}) {
        c.disc(black, {x, 22}, 3.4);
        c.disc(0xD5D8DE, {x, 22}, 1.3);
    }
}

void cherries(Canvas& c) {
    table(c);
    c.stroke(darkGreen, 1, {{10, 19}, {13, 10}, {18, 4.5}, {20.5, 11}, {22, 20}});
    c.polygon(green, {{18, 4.5}, {23, 3}, {28, 7}, {22.5, 8.5}});
    const Colour skin = c.pick({0xC2182B, 0x9E1230, red});
    for (const Point centre : {Point{9.5, 21.5}, Point{22, 23}}) {
        c.disc(skin, centre, 5.6);
        c.disc(0xFFC9C9, {centre.x - 2, centre.y - 2}, 1.1);
    }
}

void daisy(Canvas& c) {
    c.backdrop(c.pick({0x5FAE62, 0x5B9FE0}), 0x2F7D46);
    c.stroke(0xA6DB6E, 1.4, {{16, 14}, {17, 24}, {16, 36}});
    const Colour petal = c.pick({white, white, 0xFFC6E0, 0xE3D2FF});
    for (int angle = 0; angle < 360; angle += 40)
        c.stroke(petal, 3.2, {Canvas::around({16, 13}, 5, angle), Canvas::around({16, 13}, 8.6, angle)});
    c.disc(0xFFC107, {16, 13}, 3.8);
}

void fir(Canvas& c) {
    sky(c);
    c.ground(25, c.pick({white, 0x94CC5C}));
    c.box(brown, 14.3, 23, 17.7, 29.5);
    const Colour needles = c.pick({darkGreen, 0x1F7A58, 0x2C7D32});
    for (int tier = 0; tier < 3; ++tier)
        c.polygon(
            needles,
            {{16, 2.0 + 5 * tier}, {22.0 + 2.3 * tier, 12.0 + 6.3 * tier}, {10.0 - 2.3 * tier, 12.0 + 6.3 * tier}});
}

void goldfish(Canvas& c) {
    c.backdrop(c.pick({0x4CC3E0, 0x3FA7E0}), 0x14569E);
    c.polygon(0xF2601A, {{11, 17}, {3, 10}, {5, 17}, {3, 24}});
    c.polygon(0xF2601A, {{13, 13}, {14.5, 7.5}, {21, 12}});
    c.oval(c.pick({orange, 0xFFA726, 0xFF7A33}), {18, 17}, 9.5, 6.3);
    c.polygon(0xF2601A, {{18, 17.5}, {13.5, 18}, {15, 21.5}});
    c.disc(white, {23, 15.5}, 1.9);
    c.disc(black, {23.4, 15.5}, 0.9);
    c.disc(0xD2F3FF, {28, c.between(6, 10)}, 1.1);
}

void key(Canvas& c) {
    c.backdrop(c.pick({0x364A6B, 0x5B2C4A, 0x1F5A57}), 0x232A3D);
    const Colour metal = c.pick({0xF2C23E, 0xF2C23E, 0xD5DAE2});
    c.stroke(metal, 2.6, Canvas::arc({9.5, 11}, 4.8, 4.8, 0, 360));
    c.stroke(metal, 2.6, {{13.5, 14.3}, {27, 24.5}});
    c.stroke(metal, 2.2, {{25.5, 23.7}, {22.7, 27.5}});
    c.stroke(metal, 2.2, {{21.3, 20.7}, {19, 23.8}});
}

void kite(Canvas& c) {
    sky(c);
    const Colour cloth = bright(c);
    c.stroke(black, 0.5, {{13, 21}, {14, 25}, {10, 27}, {5, 30}});
    c.disc(cloth, {14, 25}, 1.3);
    c.disc(cloth, {8.5, 28}, 1.3);
    c.polygon(cloth, {{21, 2}, {27, 12.5}, {13, 21.5}, {10.5, 6}});
    c.polygon(yellow, {{21, 2}, {27, 12.5}, {18.3, 9}});
    c.polygon(yellow, {{13, 21.5}, {10.5, 6}, {18.3, 9}});
}

void ladybird(Canvas& c) {
    c.backdrop(c.pick({0xA8DB6E, 0x86CC74}), 0x4C9F4A);
    c.stroke(black, 0.7, {{11, 3}, {16, 9}, {21, 3}});
    for (const double tilt : {-7.0, 0.0, 7.0})
        c.stroke(black, 0.8, {{4.5, 18 + tilt}, {27.5, 18 - tilt}});
    c.disc(black, {16, 9.5}, 4.4);
    c.oval(red, {16, 18.5}, 9, 9.5);
    c.stroke(black, 0.7, {{16, 9}, {16, 28}});
    for (const double side : {-1.0, 1.0})
        for (const Point spot : {Point{3.7, 14}, Point{5.8, 19}, Point{3.2, 23.7}})
            c.disc(black, {16 + side * spot.x, spot.y}, 1.5);
}

void lemon(Canvas& c) {
    c.backdrop(c.pick({0x9CCFE8, 0xB7C4F2, 0x8FD6C4}), 0x6A9FD0);
    c.stroke(0xF2BE12, 3.5, {{4, 18}, {28, 18}});
    c.oval(0xF2BE12, {16, 18}, 11.3, 8.4);
    c.oval(0xFFE03D, {15.6, 17}, 10.2, 7.2);
    c.oval(0xFFF6B0, {12.5, 14}, 3.2, 1.4);
    c.polygon(darkGreen, {{27, 15}, {22, 11}, {20, 4}, {26.5, 8}});
}

void lighthouse(Canvas& c) {
    c.backdrop(c.pick({0x33508F, 0x5A62A8, 0x5D9BDC}), 0xF6BE9A);
    c.ground(26, 0x24578F);
    c.polygon(0xFFF3B0, {{16, 8}, {36, 2}, {36, 13}});
    c.oval(0x50535E, {16, 31}, 11, 4.5);
    c.polygon(white, {{13, 10}, {19, 10}, {21, 28}, {11, 28}});
    c.polygon(red, {{12.7, 13}, {19.3, 13}, {19.8, 17}, {12.2, 17}});
    c.polygon(red, {{11.8, 21}, {20.2, 21}, {20.7, 25}, {11.3, 25}});
    c.box(yellow, 13.7, 6, 18.3, 10);
    c.polygon(red, {{12, 6}, {16, 2}, {20, 6}});
}

void moon(Canvas& c) {
    night(c);
    Canvas::Points outline = Canvas::arc({17, 16}, 11, 11, 55, 305);
    for (const Point point : Canvas::arc({23.3, 16}, c.between(8, 11), 9, 270, 90))
        outline.push_back(point);
    c.polygon(c.pick({0xFFF2B8, 0xF4F1E4, 0xFFE382}), outline);
}

void mug(Canvas& c) {
    table(c);
    c.ground(24, 0xC8966A);
    const Colour glaze = bright(c);
    c.stroke(glaze, 2.2, Canvas::arc({22, 18.5}, 5, 4.3, -90, 90));
    c.box(glaze, 7, 12, 22, 25.5);
    c.oval(glaze, {14.5, 25.5}, 7.5, 2.3);
    c.oval(white, {14.5, 12}, 7.5, 2.4);
    c.oval(0x53311A, {14.5, 12.2}, 6.2, 1.5);
    for (const double x : {12.0, 17.0})
        c.stroke(0xA9A9B4, 0.9, {{x, 8}, {x + 1, 6}, {x - 0.5, 4}, {x + 0.5, 2}});
}

void owl(Canvas& c) {
    night(c);
    const Colour feathers = c.pick({0xA06A38, 0x94806A, 0xB87C42});
    c.stroke(brown, 2, {{-4, 28.5}, {36, 27.5}});
    c.polygon(feathers, {{8, 13}, {7.5, 3}, {16, 8}, {24.5, 3}, {24, 13}});
    c.oval(feathers, {16, 17}, 9.3, 11);
    c.oval(0xEBD3A6, {16, 22}, 5.3, 5.3);
    for (const double x : {11.8, 20.2}) {
        c.disc(white, {x, 12}, 3.8);
        c.disc(black, {x, 12}, 1.7);
    }
    c.polygon(orange, {{14.3, 14.5}, {17.7, 14.5}, {16, 18.3}});
}

void penguin(Canvas& c) {
    c.backdrop(c.pick({0x7CC0F4, 0xA5D8F3, 0xB5BDF0}), 0xDDF1FF);
    c.ground(24, 0xEAF3FB);
    c.stroke(black, 2.6,
             {{c.between(4, 6.5), c.between(16, 22)}, {11, 13}, {21, 13}, {c.between(25.5, 28), c.between(16, 22)}});
    c.oval(black, {16, 18.5}, 7.8, 10);
    c.disc(black, {16, 8.5}, 5.8);
    c.oval(white, {16, 20}, 5.3, 7.6);
    for (const double side : {-1.0, 1.0}) {
        c.oval(white, {16 + 2.2 * side, 9.3}, 2.3, 3.2);
        c.disc(black, {16 + 2.1 * side, 8.4}, 0.8);
        c.oval(orange, {16 + 4 * side, 28.3}, 3, 1.2);
    }
    c.polygon(orange, {{13.9, 10.4}, {18.1, 10.4}, {16, 13.3}});
}

void rainbow(Canvas& c) {
    sky(c);
    double radius = 14;
    for (const Colour band : {red, orange, yellow, green, blue, violet})
        c.stroke(band, 1.7, Canvas::arc({16, 23}, radius, radius + 1, 180, 360)), radius -= 1.5;
    for (const double x : {3.0, 8.0, 24.0, 29.0})
        c.oval(white, {x, c.between(23, 24.5)}, 3.8, 2.8);
}

void sailboat(Canvas& c) {
    sky(c);
    c.ground(22, c.pick({0x1D6FC0, 0x1789AE}));
    c.stroke(brown, 0.9, {{16, 2.5}, {16, 23}});
    c.polygon(white, {{15, 3}, {15, 20.5}, {5, 20.5}});
    c.polygon(c.pick({red, yellow, orange}), {{17, 6}, {26, 20.5}, {17, 20.5}});
    c.polygon(c.pick({brown, 0xB3261E, black}), {{4, 22}, {28.5, 22}, {24, 27}, {7.5, 27}});
}

void spaceship(Canvas& c) {
    night(c);
    c.polygon(c.pick({0xB6E86A, 0xF5EE8C}), {{13, 17}, {19, 17}, {24, 34}, {8, 34}});
    c.oval(0x8EE3F5, {16, 12}, 6, 7, 180, 360);
    c.oval(c.pick({0xB9C0CE, 0xC9A7E8}), {16, 14.5}, 13, 4);
    for (const double x : {8.0, 13.3, 18.7, 24.0})
        c.disc(red, {x, 15}, 1.1);
}

void strawberry(Canvas& c) {
    table(c);
    c.oval(red, {16, 14}, 9.7, 6.3);
    c.polygon(red, {{6.4, 15}, {25.6, 15}, {23, 22}, {18, 28.5}, {14, 28.5}, {9, 22}});
    for (int row = 0; row < 4; ++row)
        for (int seed = 0; seed < 4 - row; ++seed)
            c.oval(0xFFE9A0, {9.7 + 2.1 * row + 4.2 * seed, 14.5 + 3.6 * row}, 0.5, 0.8);
    c.polygon(
        green,
        {{16, 5.5}, {23, 5}, {21, 7.7}, {24, 11}, {18.5, 10}, {16, 12.7}, {13.5, 10}, {8, 11}, {11, 7.7}, {9, 5}});
    c.stroke(darkGreen, 1.3, {{16, 7}, {17, 2.5}});
}

void sun(Canvas& c) {
    c.backdrop(c.pick({0x3F95E8, 0x58A9EE}), c.pick({0x9AD4FA, 0x86C5F0}));
    for (int angle = 0; angle < 360; angle += 30)
        c.polygon(0xFFB01F, {Canvas::around({16, 16}, 7, angle - 14), Canvas::around({16, 16}, 14, angle),
                             Canvas::around({16, 16}, 7, angle + 14)});
    c.disc(c.pick({yellow, 0xFFE55C}), {16, 16}, 7.4);
}

void toadstool(Canvas& c) {
    c.backdrop(c.pick({0x2F6B4F, 0x4B7F52}), 0x9CC47A);
    c.ground(26, 0x5B4630);
    c.stroke(0xF5EBD3, 6, {{16, 16}, {16, 26}});
    c.oval(c.pick({red, 0xE8501E}), {16, 17}, 12.5, 12.5, 180, 360);
    for (const Point spot : {Point{8.5, 13.5}, Point{13, 8.5}, Point{16.5, 13.5}, Point{20, 8.7}, Point{24, 13.7}})
        c.disc(white, spot, c.between(1.1, 1.9));
}

void umbrella(Canvas& c) {
    c.backdrop(c.pick({0x9AA9BD, 0xAEB8C6}), 0xDDE5EE);
    for (int i = 0; i < 8; ++i) {
        const Point drop{c.between(0, 32), c.between(0, 30)};
        c.stroke(0x6E9BD6, 0.5, {drop, {drop.x - 0.5, drop.y + 2.5}});
    }
    c.stroke(black, 1.2, {{16, 3}, {16, 26}, {15, 28.3}, {12.5, 28.3}, {11.5, 26}});
    const Colour cloth = bright(c);
    c.oval(cloth, {16, 16}, 13, 11.5, 180, 360);
    c.oval(white, {16, 16}, 7.7, 11.5, 180, 360);
    c.oval(cloth, {16, 16}, 3, 11.5, 180, 360);
}

void watermelon(Canvas& c) {
    table(c);
    c.oval(darkGreen, {16, 10}, 14, 15, 0, 180);
    c.oval(0xDDF2B8, {16, 10}, 12.3, 13.2, 0, 180);
    c.oval(c.pick({0xF24555, 0xFA5A66}), {16, 10}, 11, 11.8, 0, 180);
    for (int angle = 25; angle < 180; angle += 32)
        c.oval(black, Canvas::around({16, 10.5}, c.between(5.5, 7.8), angle), 0.6, 0.9);
}

constexpr SampleSubject subjects[] = {{"balloon", "vehicles", balloon},
                                      {"cactus", "plants", cactus},
                                      {"car", "vehicles", car},
                                      {"cherries", "fruit", cherries},
                                      {"daisy", "plants", daisy},
                                      {"fir", "plants", fir},
                                      {"goldfish", "animals", goldfish},
                                      {"key", "things", key},
                                      {"kite", "sky", kite},
                                      {"ladybird", "animals", ladybird},
                                      {"lemon", "fruit", lemon},
                                      {"lighthouse", "things", lighthouse},
                                      {"moon", "sky", moon},
                                      {"mug", "things", mug},
                                      {"owl", "animals", owl},
                                      {"penguin", "animals", penguin},
                                      {"rainbow", "sky", rainbow},
                                      {"sailboat", "vehicles", sailboat},
                                      {"spaceship", "vehicles", spaceship},
                                      {"strawberry", "fruit", strawberry},
                                      {"sun", "sky", sun},
                                      {"toadstool", "plants", toadstool},
                                      {"umbrella", "things", umbrella},
                                      {"watermelon", "fruit", watermelon}};

} // namespace

std::span<const SampleSubject> sampleSubjects() {
    return subjects;
}

} // namespace shapescope::sources
