// The expected words are the known answers published with Random123, the library of the ciphers' authors.
#include "numerics/ciphers.hpp"

#include <boost/test/unit_test.hpp>

namespace spinodal {
namespace {

constexpr std::uint64_t kOnes = ~std::uint64_t{0};
constexpr Words kAllOnes{kOnes, kOnes, kOnes, kOnes};
constexpr Words kDigitsOfPi{0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89};

}  // namespace

BOOST_AUTO_TEST_CASE(philox_gives_the_published_answers) {
  BOOST_CHECK(philox({}, {}) ==
              (Words{0x16554d9eca36314c, 0xdb20fe9d672d0fdc, 0xd7e772cee186176b, 0x7e68b68aec7ba23b}));
  BOOST_CHECK(philox(kAllOnes, {kOnes, kOnes}) ==
              (Words{0x87b092c3013fe90b, 0x438c3c67be8d0224, 0x9cc7d7c69cd777b6, 0xa09caebf594f0ba0}));
  BOOST_CHECK(philox(kDigitsOfPi, {0x452821e638d01377, 0xbe5466cf34e90c6c}) ==
              (Words{0xa528f45403e61d95, 0x38c72dbd566e9788, 0xa5a1610e72fd18b5, 0x57bd43b5e52b7fe6}));
}

BOOST_AUTO_TEST_CASE(threefry_gives_the_published_answers) {
  BOOST_CHECK(threefry({}, {}) ==
              (Words{0x09218ebde6c85537, 0x55941f5266d86105, 0x4bd25e16282434dc, 0xee29ec846bd2e40b}));
  BOOST_CHECK(threefry(kAllOnes, kAllOnes) ==
              (Words{0x29c24097942bba1b, 0x0371bbfb0f6f4e11, 0x3c231ffa33f83a1c, 0xcd29113fde32d168}));
  BOOST_CHECK(threefry(kDigitsOfPi, {0x452821e638d01377, 0xbe5466cf34e90c6c, 0xbe5466cf34e90c6c, 0xc0ac29b7c97c50dd}) ==
              (Words{0xa7e8fde591651bd9, 0xbaafd0c30138319b, 0x84a5c1a729e685b9, 0x901d406ccebc1ba4}));
}

}  // namespace spinodal
