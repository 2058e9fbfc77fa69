#include <clocale>
#include <csignal>
#include <sys/resource.h>

#include <costate/hinf/gauss_newton.hpp>
#include <costate/hinf/memory.hpp>
#include <costate/hinf/second_order.hpp>
#include <costate/io/files.hpp>
#include <costate/ndo/train.hpp>

#include "io/specimens.hpp"
#include "support/catch.hpp"
#include "support/compiled_c.hpp"

using namespace specimens;
namespace fs = std::filesystem;

namespace {

const fs::path version1 = fs::path(__FILE__).parent_path() / "version1";

const bench::ScratchFolder& scratch() {
  static const bench::ScratchFolder folder;
  return folder;
}

/// A failure prints its message.
bool succeeds(const Status& status) {
  UNSCOPED_INFO("status: " << status);
  return status.ok();
}

std::string text_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string saved_text(const Savable auto& object) {
  REQUIRE(succeeds(save(scratch() / "saved.json", object)));
  return text_of(scratch() / "saved.json");
}

Status load_text(const std::string& text, Savable auto& object) {
  std::ofstream(scratch() / "given.json", std::ios::binary) << text;
  return load(scratch() / "given.json", object);
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

template <Real S>
auto blank_policy() {
  return decltype(anchored_policy<S>()){};
}

auto small_network() {
  Mlp<float, Layers<2, 2, 1>> network;
  scatter(network.weights(), 4);
  return network;
}

void feed(hinf::Trainer auto& trainer, int first, int end) {
  for (int i = first; i < end; ++i) REQUIRE(trainer.update({sin(i), cos(3 * i)}, {sin(i) * cos(3 * i)}));
}

const auto decay = [](const auto& w, const auto& x) { return w[0] * exp(w[1] * x[0]); };
const ndo::Options brief{
    .target_gap = 0, .acceptable_gap = 0, .max_iterations = 60, .batch = 8, .validation_starts = 4};

/// Calls `visit(name, filled, blank)` for each kind of file.
void each_kind(const auto& visit) {
  visit("policy", anchored_policy<float>(), blank_policy<float>());
  Regulator<2, 1> regulator{{0.1, 0}, Vector<double, 1>(1), {true, false}, {}, {}, {}, {}};
  auto blank_regulator = regulator;
  for (auto* each : {&regulator, &blank_regulator}) {
    const std::uint64_t seed = each == &regulator ? 0 : 9;
    scatter(each->gain, seed), scatter(each->value, seed + 1), scatter(each->A, seed + 2), scatter(each->B, seed + 3);
  }
  visit("regulator", regulator, blank_regulator);
  visit("network", small_network(), decltype(small_network())());
  visit("model", function_model<2, 1>(decay, {1.5, -0.1}), function_model<2, 1>(decay, {0, 0}));
  visit("critic", actor<double>().critic, decltype(actor<double>().critic)());
  visit("actor", actor<double>(), decltype(actor<double>())({}, {}));
  irl::DirectActor<double, Polynomial<2, 1>, 2> direct;
  scatter(direct.weights, 5);
  visit("direct_actor", direct, decltype(direct)());

  auto plant = identify::narx<1, 1, identify::Lags{2, 1}, 2>(0.25);
  const auto unfitted = plant;
  scatter(plant.network.weights(), 6);
  scatter(plant.input.offset, 7);
  plant.output.unit[0] = 0.125;
  plant.scaled = true;
  visit("plant_model", plant, decltype(plant)(unfitted));

  auto online = hinf::gauss_newton(small_network(), {.rate = 2, .forgetting = 0.99});
  feed(online, 0, 10);
  visit("hinf_trainer", online, hinf::gauss_newton(small_network()));

  auto policy = neural_policy<3>(problem());
  auto other = policy;
  ndo::Trainer trainer(problem(), policy, brief);
  for (int step = 0; step < 5; ++step) trainer.step();
  visit("ndo_trainer", trainer, ndo::Trainer(problem(), other, brief));
}

}  // namespace

TEST_CASE("every kind of object comes back as it was saved") {
  each_kind([](const std::string& name, const auto& filled, auto&& blank) {
    CAPTURE(name);
    const std::string text = saved_text(filled);
    CHECK((!save(scratch() / "saved.json", blank) || saved_text(blank) != text));
    CHECK(succeeds(load_text(text, blank)));
    CHECK(saved_text(blank) == text);
  });
}

TEST_CASE("version 1 files of every kind still load") {
  each_kind([](const std::string& name, const auto& /*filled*/, auto&& blank) {
    CAPTURE(name);
    CHECK(succeeds(load(version1 / (name + ".json"), blank)));
    CHECK(saved_text(blank) == text_of(version1 / (name + ".json")));
  });
  // From examples/evaluate_policy.py: inside the anchor, and outside it.
  auto policy = blank_policy<double>();
  REQUIRE(load(version1 / "policy.json", policy));
  CHECK(policy({0.2, -0.3})[0] == Approx(-1.700393085429353).epsilon(1e-12));
  CHECK(policy({2.0, 1.0})[0] == Approx(-0.08036143739825974).epsilon(1e-12));
}

TEST_CASE("write a file of each kind to the working folder, to keep when the version changes", "[.write]") {
  each_kind([](const std::string& name, const auto& filled, auto&& /*blank*/) { CHECK(save(name + ".json", filled)); });
}

TEMPLATE_TEST_CASE("numbers come back bit for bit, in any locale", "", float, double) {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] std::string do_grouping() const override { return "\1"; }
  };
  using Limits = std::numeric_limits<TestType>;
  using Bits = std::conditional_t<sizeof(TestType) == 4, std::uint32_t, std::uint64_t>;
  LinearModel<TestType, 40, 25> model;
  Random random;
  for (TestType& weight : model.weights()) {
    do weight = std::bit_cast<TestType>(static_cast<Bits>(random.bits()));
    while (!std::isfinite(weight));
  }
  model.weights().head(4) << -TestType{0}, Limits::denorm_min(), Limits::max(), Limits::lowest();

  std::locale::global(std::locale(std::locale::classic(), new Comma));
  std::setlocale(LC_ALL, "");  // one of the checks in .ci/matrix sets a locale with a decimal comma
  decltype(model) copy;
  const Status status = load_text(saved_text(model), copy);
  std::locale::global(std::locale::classic());
  REQUIRE(status);
  for (int i = 0; i < model.weight_count; ++i)
    REQUIRE(std::bit_cast<Bits>(copy.weights()[i]) == std::bit_cast<Bits>(model.weights()[i]));
}

TEST_CASE("a loaded policy gives the same controls, and in float keeps within the limits") {
  const auto policy = anchored_policy<double>();
  auto copy = blank_policy<double>();
  auto narrow = blank_policy<float>();
  REQUIRE(load_text(saved_text(policy), copy));
  REQUIRE(load_text(saved_text(policy), narrow));
  Random random;
  for (int i = 0; i < 100; ++i) {
    const Vector<double, 2> x(random.normal(), random.normal());
    CHECK(copy(x) == policy(x));
    CHECK(relative_error(narrow(x), policy(x), 1) < 1e-5);
  }
  CHECK(narrow.limits.low[0] >= -4.1);
  CHECK(narrow.limits.high[0] <= 3.3);
  CHECK(succeeds(load_text(saved_text(policy), narrow)));
  copy.limits.high[0] = 2;
  CHECK(fails_with(load_text(saved_text(policy), copy), "wider than the object's"));
  auto weaker = actor<double>();
  weaker.limit[0] = 1;
  CHECK(fails_with(load_text(saved_text(actor<double>()), weaker), "no wider than the object's"));
}

TEST_CASE("a resumed online trainer continues exactly") {
  const auto check = [](auto trainer) {
    auto resumed = trainer;
    feed(trainer, 0, 20);
    REQUIRE(succeeds(load_text(saved_text(trainer), resumed)));
    feed(trainer, 20, 40);
    feed(resumed, 20, 40);
    CHECK(resumed.weights() == trainer.weights());
  };
  check(hinf::gauss_newton(small_network()));
  check(hinf::second_order(small_network()));
  check(hinf::finite_memory(small_network()));
}

TEST_CASE("a resumed training run continues exactly") {
  ndo::Options options = brief;
  options.method = GENERATE(ndo::Method::automatic, ndo::Method::adam, ndo::Method::steepest_descent);
  const int pause = GENERATE(0, 27);
  auto policy = neural_policy<3>(problem());
  auto other = policy;
  ndo::Trainer trainer(problem(), policy, options);
  ndo::Trainer resumed(problem(), other, options);
  for (int step = 0; step < pause; ++step) REQUIRE(trainer.step());
  const std::string text = saved_text(trainer);
  REQUIRE(succeeds(load_text(text, resumed)));
  CHECK(ndo::run(resumed).cost == ndo::run(trainer).cost);
  CHECK(resumed.summary().iterations > pause);
  CHECK(resumed.checkpoint().descent.weights == trainer.checkpoint().descent.weights);
  CHECK(other.model.weights() == policy.model.weights());
  CHECK(fails_with(load_text(replaced(text, "\"seed\": 0", "\"seed\": 1"), resumed), "seed is 1, but must be 0"));
}

TEST_CASE("other spellings of a file load the same") {
  const std::string text = text_of(version1 / "policy.json");
  const std::string reordered = nlohmann::json::parse(text).dump();  // sorted keys, and no white space
  for (const std::string& variant :
       {reordered, replaced(text, "\n", "\r\n"), "\xEF\xBB\xBF" + text, replaced(text, " ", "\t "),
        replaced(text, ".0,", ","), replaced(text, "\"horizon\": 20", "\"note\": [{}], \"horizon\": 2e1")}) {
    auto policy = blank_policy<float>();
    CHECK(succeeds(load_text(variant, policy)));
    CHECK(saved_text(policy) == text);
  }
}

TEST_CASE("a bad file is refused by name and field, and the object is untouched") {
  const std::string text = text_of(version1 / "policy.json");
  auto policy = scattered(blank_policy<float>(), 7);
  const std::string before = saved_text(policy);
  const auto with = [&](const std::string& field, const std::string& value) {
    io::Json tree = io::Json::parse(text);
    tree[io::Json::json_pointer(field)] = "?";
    return replaced(tree.dump(), "\"?\"", value);
  };
  const std::string weight = "/network/layers/2/weights/0/3";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "given.json: the file is cut short"},
      {"\x89PNG\r\n", "is not JSON"},
      {text + "{}", "is not JSON"},
      {"[1, 2]", "the content is [1,2], but must be an object"},
      {R"({"name": "other"})", "format is missing"},
      {text_of(version1 / "critic.json"), R"(kind is "critic", but must be "policy")"},
      {with("/version", "2"), "version is 2, but must be at most 1: a newer costate wrote it"},
      {with("/network/widths/1", "8"), "network.widths is [3,8,5,1], but must be [3,9,5,1]"},
      {with("/network/activation", "\"relu\""), "network.activation"},
      {with("/features/list/0/1", "1"), "features.list[0]"},
      {with("/features/horizon", "4294967297"), "features.horizon"},
      {with("/network/layers/1/biases", "[1]"), "network.layers[1].biases has 1 entries, but must have 5"},
      {with(weight, "NaN"), "at network.layers[2].weights[0][3],"},
      {with(weight, "1e999"), "at network.layers[2].weights[0][3],"},
      {with(weight, "1e39"), "network.layers[2].weights[0][3] is 1e+39, but must be a finite number"},
      {with(weight, "\"inf\""), "must be a finite number"},
      {with(weight, "null"), "must be a finite number"},
      {with("/input/unit/0", "0"), "input.unit"},
      {with("/limits/low/0", "9"), "limits is refused: the limits of control 0 are inverted"},
      {with("/fallback/0", "9"), "fallback is [9], but must be within the limits"},
      {with("/period", "1, \"period\": 2"), "at period, the field is given twice"},
      {with("/anchor", std::string(1'000'000, '[')), "nested past the limit of 16 levels"}};
  for (const auto& [given, words] : cases) {
    CHECK(fails_with(load_text(given, policy), words));
    CHECK(saved_text(policy) == before);
  }
  for (std::size_t length = 0; length + 1 < text.size(); length += 37)
    CHECK(fails_with(load_text(text.substr(0, length), policy), "cut short"));

  fs::resize_file(scratch() / "given.json", io::max_file_bytes + 1);
  CHECK(load(scratch() / "given.json", policy).code() == Code::limit_exceeded);
  CHECK(fails_with(load(scratch() / "absent.json", policy), "absent.json: cannot be read"));
  CHECK(fails_with(load(scratch() / ".", policy), "cannot be read"));
  CHECK(saved_text(policy) == before);
}

TEST_CASE("a file saved with other user code is refused") {
  const auto policy_with = [](double gain) {
    return linear_policy(problem(), [gain](const auto& x) { return gain * x[0]; });
  };
  auto same = policy_with(1);
  auto other = policy_with(2);
  const std::string text = saved_text(scattered(same));
  CHECK(load_text(text, same));
  CHECK(fails_with(load_text(text, other), "features.fingerprint shows that the file was saved with another function"));

  auto stronger = actor<double>();
  stronger.input.strength = 2;
  CHECK(fails_with(load(version1 / "actor.json", stronger), "input.fingerprint"));
}

TEST_CASE("a failed write leaves the old file whole, and nothing beside it") {
  const bench::ScratchFolder folder;
  auto network = small_network();
  REQUIRE(save(folder / "old.json", network));
  const std::string old = text_of(folder / "old.json");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full_disk{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full_disk);
  const Status status = save(folder / "old.json", anchored_policy<float>());
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(fails_with(status, "old.json: cannot be written"));

  CHECK(fails_with(save(folder / "absent/new.json", network), "cannot be written"));
  CHECK(fails_with(save(folder / ".", network), "not a regular file"));
  network.weights()[0] = NAN;
  CHECK(fails_with(save(folder / "old.json", network), "layers[0].weights[0][0] is \"nan\""));
  CHECK(text_of(folder / "old.json") == old);
  CHECK(std::distance(fs::directory_iterator(folder / "."), {}) == 1);
}

TEST_CASE("saving follows a link and keeps the file's permissions") {
  const bench::ScratchFolder folder;
  std::ofstream(folder / "real.json") << "old";
  fs::permissions(folder / "real.json", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.json", folder / "link.json");
  REQUIRE(save(folder / "link.json", small_network()));
  CHECK(text_of(folder / "real.json") == saved_text(small_network()));
  CHECK(fs::status(folder / "real.json").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}
