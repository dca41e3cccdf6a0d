#include "core/base/text.h"
#include "core/formats/cifar.h"

namespace shapescope {
namespace {

std::vector<std::string> wordsOf(std::string_view text) {
    const std::vector<std::string_view> words = split(text, ' ');
    return {words.begin(), words.end()};
}

} // namespace

std::vector<std::string> usualCifar10Names() {
    return wordsOf("airplane automobile bird cat deer dog frog horse ship truck");
}

std::vector<std::string> usualCifar100Names(bool coarse) {
    if (coarse)
        return wordsOf("aquatic_mammals fish flowers food_containers fruit_and_vegetables household_electrical_devices "
                       "household_furniture insects large_carnivores large_man-made_outdoor_things "
                       "large_natural_outdoor_scenes large_omnivores_and_herbivores medium_mammals "
                       "non-insect_invertebrates people reptiles small_mammals trees vehicles_1 vehicles_2");
    return wordsOf(
        "apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus butterfly camel can "
        "castle caterpillar cattle chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur dolphin "
        "elephant flatfish forest fox girl hamster house kangaroo keyboard lamp lawn_mower leopard lion lizard lobster "
        "man maple_tree motorcycle mountain mouse mushroom oak_tree orange orchid otter palm_tree pear pickup_truck "
        "pine_tree plain plate poppy porcupine possum rabbit raccoon ray road rocket rose sea seal shark shrew skunk "
        "skyscraper snail snake spider squirrel streetcar sunflower sweet_pepper table tank telephone television tiger "
        "tractor train trout tulip turtle wardrobe whale willow_tree wolf woman worm");
}

} // namespace shapescope
