// The event benchmark's machine in Boost.MSM, which builds its dispatch at compile time.
#define BOOST_ALLOW_DEPRECATED_HEADERS
#define BOOST_BIND_GLOBAL_PLACEHOLDERS
#include <boost/mpl/push_back.hpp>
#include <boost/mpl/vector/vector50.hpp>
#include <boost/msm/back/state_machine.hpp>
#include <boost/msm/front/functor_row.hpp>
#include <boost/msm/front/state_machine_def.hpp>

#include "events.h"

namespace {

namespace msm = boost::msm;

template <int> struct Event {};
template <int> struct State : msm::front::state<> {};

template <unsigned N> struct Action {
    template <class E, class Machine, class From, class To> void operator()(const E &, Machine &machine, From &, To &) {
        mix(machine.sum, N);
    }
};

template <int S, int E> using Row = msm::front::Row<State<S>, Event<E>, State<NEXT_STATE(S, E)>, Action<ACTION(S, E)>>;

// MPL's vectors stop at 50, so the table grows a row at a time.
template <int Count> struct Table {
    using type =
        typename boost::mpl::push_back<typename Table<Count - 1>::type, Row<(Count - 1) / 8, (Count - 1) % 8>>::type;
};
template <> struct Table<0> { using type = boost::mpl::vector0<>; };

struct Definition : msm::front::state_machine_def<Definition> {
    using initial_state = State<0>;
    using transition_table = Table<64>::type;
    using no_exception_thrown = int;
    uint64_t *sum = nullptr;
};

} // namespace

int send_with_boost(const uint8_t *events, uint64_t *sum) {
    static msm::back::state_machine<Definition> machine;
    if (!machine.sum) machine.start();
    machine.sum = sum;
    for (int i = 0; i < EVENTS; i++) {
#define SEND(n)                                                                                                        \
    case n: machine.process_event(Event<n>()); break;
        switch (events[i]) { EACH_OF_EIGHT(SEND) }
    }
    return machine.current_state()[0];
}
