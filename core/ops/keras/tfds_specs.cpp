#include "core/ops/keras/tfds_specs.h"

#include "core/base/text.h"
#include "core/formats/cifar.h"

namespace shapescope::keras {
namespace {

std::vector<TfdsSpec> allSpecs() {
    const auto text = [](std::string name) { return Feature{std::move(name), DType::String}; };
    const auto classes = [](Index count) { return Feature{.name = "label", .classCount = count}; };
    const auto square = [](Index side, Index channels = 3) { return imageFeature({side, side, channels}); };
    const auto halves = [](Index train, Index test) {
        return decltype(TfdsSpec::splits){{"train", train}, {"test", test}};
    };
    const auto thirds = [](Index train, Index validation, Index test) {
        return decltype(TfdsSpec::splits){{"train", train}, {"validation", validation}, {"test", test}};
    };
    const Feature photo = imageFeature({-1, -1, 3}), measures{"features", DType::Float32, {4}},
                  number{"idx", DType::Int32};
    const Feature subwords{"text", DType::Int64, {Dim::unknown("Each review has its own length", 1)}};
    const decltype(TfdsSpec::splits) reviews{{"train", 25'000}, {"test", 25'000}, {"unsupervised", 50'000}};
    Feature mask = imageFeature({-1, -1, 1});
    mask.name = "segmentation_mask";
    return {
        {"mnist", {square(28, 1), labelFeature(mnistClassNames(false))}, halves(60'000, 10'000)},
        {"fashion_mnist", {square(28, 1), labelFeature(mnistClassNames(true))}, halves(60'000, 10'000)},
        {"emnist/byclass", {square(28, 1), classes(62)}, halves(697'932, 116'323)},
        {"emnist/letters", {square(28, 1), classes(37)}, halves(88'800, 14'800)},
        {"emnist/digits", {square(28, 1), classes(10)}, halves(240'000, 40'000)},
        {"kmnist", {square(28, 1), classes(10)}, halves(60'000, 10'000)},
        {"cifar10", {square(32), labelFeature(usualCifar10Names()), text("id")}, halves(50'000, 10'000)},
        {"cifar100",
         {square(32), labelFeature(usualCifar100Names(false)), labelFeature(usualCifar100Names(true), "coarse_label"),
          text("id")},
         halves(50'000, 10'000)},
        {"svhn_cropped", {square(32), classes(10)}, {{"train", 73'257}, {"test", 26'032}, {"extra", 531'131}}},
        {"stl10", {square(96), classes(10)}, {{"train", 5'000}, {"test", 8'000}, {"unlabelled", 100'000}}},
        {"tf_flowers",
         {photo, labelFeature({"dandelion", "daisy", "tulips", "sunflowers", "roses"})},
         {{"train", 3'670}}},
        {"cats_vs_dogs", {photo, labelFeature({"cat", "dog"}), text("image/filename")}, {{"train", 23'262}}},
        {"food101", {photo, classes(101)}, {{"train", 75'750}, {"validation", 25'250}}},
        {"imagenet2012", {photo, classes(1'000), text("file_name")}, thirds(1'281'167, 50'000, 100'000)},
        {"imagenette", {photo, classes(10)}, {{"train", 9'469}, {"validation", 3'925}}},
        {"oxford_iiit_pet",
         {photo, classes(37), text("file_name"), mask, labelFeature({"Cat", "Dog"}, "species")},
         halves(3'680, 3'669)},
        {"oxford_flowers102", {photo, classes(102), text("file_name")}, thirds(1'020, 1'020, 6'149)},
        {"cassava",
         {photo, labelFeature({"cbb", "cbsd", "cgm", "cmd", "healthy"}), text("image/filename")},
         thirds(5'656, 1'889, 1'885)},
        {"malaria", {photo, labelFeature({"parasitized", "uninfected"})}, {{"train", 27'558}}},
        {"cycle_gan",
         {photo, labelFeature({"A", "B"})},
         {{"trainA", -1}, {"trainB", -1}, {"testA", -1}, {"testB", -1}}},
        {"rock_paper_scissors", {square(300), labelFeature({"rock", "paper", "scissors"})}, halves(2'520, 372)},
        {"horses_or_humans", {square(300), labelFeature({"horses", "humans"})}, halves(1'027, 256)},
        {"beans", {square(500), labelFeature({"angular_leaf_spot", "bean_rust", "healthy"})}, thirds(1'034, 133, 128)},
        {"eurosat/rgb", {square(64), classes(10), text("filename")}, {{"train", 27'000}}},
        {"imdb_reviews/plain_text", {text("text"), labelFeature({"neg", "pos"})}, reviews},
        {"imdb_reviews/subwords8k", {subwords, labelFeature({"neg", "pos"})}, reviews},
        {"imdb_reviews/subwords32k", {subwords, labelFeature({"neg", "pos"})}, reviews},
        {"ted_hrlr_translate/pt_to_en", {text("pt"), text("en")}, thirds(51'785, 1'193, 1'803)},
        {"yelp_polarity_reviews/plain_text", {text("text"), classes(2)}, halves(560'000, 38'000)},
        {"caltech101", {photo, classes(102), text("image/file_name")}, halves(3'060, 6'084)},
        {"colorectal_histology", {square(150), classes(8), text("filename")}, {{"train", 5'000}}},
        {"ag_news_subset",
         {text("description"), labelFeature({"World", "Sports", "Business", "Sci/Tech"}), text("title")},
         halves(120'000, 7'600)},
        {"glue/cola",
         {text("sentence"), labelFeature({"unacceptable", "acceptable"}), number},
         thirds(8'551, 1'043, 1'063)},
        {"glue/sst2", {text("sentence"), labelFeature({"negative", "positive"}), number}, thirds(67'349, 872, 1'821)},
        {"glue/mrpc",
         {text("sentence1"), labelFeature({"not_equivalent", "equivalent"}), text("sentence2"), number},
         thirds(3'668, 408, 1'725)},
        {"iris", {measures, labelFeature({"Iris-setosa", "Iris-versicolor", "Iris-virginica"})}, {{"train", 150}}},
        {"penguins/processed",
         {measures, labelFeature({"Adelie", "Chinstrap", "Gentoo"}, "species")},
         {{"train", 334}}}};
}

} // namespace

const TfdsSpec& tfdsSpecNamed(std::string_view name) {
    static const std::vector<TfdsSpec> specs = allSpecs();
    const std::string wanted = lowered(name.substr(0, name.find(':')));
    // Of several configurations, the default one comes first.
    for (const TfdsSpec& spec : specs)
        if (wanted == spec.name || wanted.starts_with(spec.name + "/") || spec.name.starts_with(wanted + "/"))
            return spec;
    throw unsupported("The dataset " + pythonQuoted(name));
}

} // namespace shapescope::keras
