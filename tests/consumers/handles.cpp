// The C++ handles free each object exactly once, as a counting allocator sees it.
#include <logitsieve/logitsieve.hpp>

#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>
#include <vector>

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static_assert(!std::is_copy_constructible<lsv::chain>::value, "a copy would be freed twice");
static_assert(std::is_nothrow_move_constructible<lsv::chain>::value, "containers need this");
static_assert(sizeof(lsv::chain) == sizeof(lsv_chain *), "a handle is only a pointer");

namespace {

long live_blocks = 0;

const lsv_allocator counting = {
    sizeof(lsv_allocator),
    [](void *, size_t bytes) {
        live_blocks++;
        return std::malloc(bytes);
    },
    [](void *, void *memory) {
        live_blocks--;
        std::free(memory);
    },
    nullptr,
};

void require(bool holds, const char *condition, int line) {
    if (!holds) {
        std::fprintf(stderr, "line %d: %s\n", line, condition);
        std::exit(1);
    }
}

lsv::chain new_chain(int32_t n_vocab) {
    lsv::chain chain;
    REQUIRE(lsv_chain_new_with(n_vocab, &counting, chain.out()) == LSV_OK && chain);
    return chain;
}

void every_kind_is_freed() {
    const char *const pieces[] = {"a", "b"};
    const char text[] = "root ::= \"b\"";
    lsv::vocab vocab;
    lsv::grammar grammar;
    lsv::matcher matcher;
    lsv::options options;
    lsv::workspace workspace;
    REQUIRE(lsv_vocab_new_with(pieces, nullptr, 2, &counting, vocab.out()) == LSV_OK);
    REQUIRE(lsv_grammar_new_with(vocab.get(), text, sizeof text - 1, nullptr, &counting,
                                 grammar.out(), nullptr, 0) == LSV_OK);
    REQUIRE(lsv_matcher_new_with(grammar.get(), &counting, matcher.out()) == LSV_OK);
    REQUIRE(lsv_options_new_with("neutral", &counting, options.out()) == LSV_OK);
    REQUIRE(lsv_workspace_new_with(2, &counting, workspace.out()) == LSV_OK);
    REQUIRE(lsv_matcher_accept(matcher.get(), 1) == LSV_OK);
    REQUIRE(live_blocks >= 5);
}

void moving_hands_over() {
    std::vector<lsv::chain> chains;
    chains.push_back(new_chain(3));
    chains.push_back(new_chain(4));
    chains[0] = std::move(chains[1]);
    REQUIRE(lsv_chain_n_vocab(chains[0].get()) == 4 && !chains[1]);

    lsv::chain &same = chains[0];
    chains[0] = std::move(same);
    REQUIRE(lsv_chain_n_vocab(chains[0].get()) == 4);

    const lsv::chain adopter(chains[0].release());
    REQUIRE(lsv_chain_n_vocab(adopter.get()) == 4 && !chains[0]);
}

void filling_again_frees_the_old() {
    lsv::chain chain = new_chain(3);
    const lsv::chain other = new_chain(5);
    REQUIRE(lsv_chain_clone(other.get(), chain.out()) == LSV_OK);
    REQUIRE(lsv_chain_n_vocab(chain.get()) == 5);
    REQUIRE(lsv_chain_new(0, chain.out()) != LSV_OK && !chain);
}

} // namespace

int main() {
    for (auto test : {every_kind_is_freed, moving_hands_over, filling_again_frees_the_old}) {
        test();
        REQUIRE(live_blocks == 0);
    }
    std::puts("the handles freed everything");
}
