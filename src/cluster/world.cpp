#include "cluster/world.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/collectives/gather.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <list>
#include <thread>

#include "cluster/launch.hpp"
#include "spinodal/error.hpp"

namespace spinodal::cluster {
namespace {

namespace mpi = boost::mpi;

constexpr auto kBarrierPause = std::chrono::milliseconds(1);
constexpr unsigned kMostSecondsToFinalize = 120;

// When one task fails, srun -K kills those that have yet to leave, and then reports that signal in place of the status.
constexpr auto kTimeToLeave = std::chrono::seconds(2);

int length(const Bytes& bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) throw std::length_error("a message between ranks exceeds 2 GiB");
  return static_cast<int>(bytes.size());
}

/// A message whose body MPI is reading or filling, and which therefore must not move.
struct Transfer {
  Message message;
  mpi::request request;

  bool complete() { return !request.active() || request.test(); }
};

}  // namespace

struct World::State {
  std::optional<mpi::environment> environment;
  std::optional<mpi::communicator> ranks;
  int rank = 0;
  int size = 1;
  bool broken = false;
  std::list<Transfer> outgoing;
  std::list<Transfer> incoming;

  /// Sleeps until every rank is here. MPI's own collectives would keep a core busy while rank 0 reads a file.
  void meet() const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(*ranks, &request);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE), met == 0;)
      std::this_thread::sleep_for(kBarrierPause);
  }

  void start_receiving() {
    auto found = ranks->iprobe();
    if (!found) found = ranks->iprobe();  // Open MPI looks first, and only then reads the network
    if (!found) return;
    const int bytes = found->count<char>().value();
    Transfer& transfer = incoming.emplace_back();
    transfer.message = {found->source(), static_cast<Kind>(found->tag()), Bytes(static_cast<std::size_t>(bytes), '\0')};
    transfer.request = ranks->irecv(found->source(), found->tag(), transfer.message.body.data(), bytes);
  }
};

World::World() : state_(std::make_unique<State>()) {
  const Launch started = launch();
  if (started.with_mpi) {
    state_->environment.emplace(mpi::threading::funneled, false);
    state_->rank = state_->ranks.emplace().rank();
    state_->size = state_->ranks->size();
  }
  if (state_->size < started.processes) {
    throw InputError(fmt::format(
        "the launcher started {0} separate copies, and not {0} ranks of one MPI job; use `mpirun -n {0} spinodal run "
        "...` with the mpirun of the MPI library that spinodal was built with, or `srun --mpi=pmix spinodal run ...` "
        "if that library can speak to Slurm's PMIx",
        started.processes));
  }
}

World::~World() = default;

int World::rank() const { return state_->rank; }

int World::size() const { return state_->size; }

Bytes World::broadcast(Bytes bytes) {
  if (size() == 1) return bytes;
  state_->meet();
  int count = length(bytes);
  mpi::broadcast(*state_->ranks, count, 0);
  bytes.resize(static_cast<std::size_t>(count));
  mpi::broadcast(*state_->ranks, bytes.data(), count, 0);
  return bytes;
}

std::vector<Bytes> World::gather(const Bytes& bytes) {
  if (size() == 1) return {bytes};
  state_->meet();
  std::vector<Bytes> all;
  mpi::gather(*state_->ranks, bytes, all, 0);
  return all;
}

void World::send(Message message) {
  Transfer& transfer = state_->outgoing.emplace_back(Transfer{.message = std::move(message)});
  const Message& kept = transfer.message;
  transfer.request = state_->ranks->isend(kept.rank, static_cast<int>(kept.kind), kept.body.data(), length(kept.body));
  if (transfer.complete()) state_->outgoing.pop_back();
}

std::optional<Message> World::receive() {
  if (size() == 1) return std::nullopt;
  // Sends end in about the order that they began, so a long queue is not walked for each message.
  std::list<Transfer>& outgoing = state_->outgoing;
  while (!outgoing.empty() && outgoing.front().complete()) outgoing.pop_front();

  state_->start_receiving();
  std::list<Transfer>& incoming = state_->incoming;
  for (auto transfer = incoming.begin(); transfer != incoming.end(); ++transfer) {
    const auto same_sender = [&](const Transfer& other) { return other.message.rank == transfer->message.rank; };
    if (!transfer->complete() || std::any_of(incoming.begin(), transfer, same_sender)) continue;
    Message message = std::move(transfer->message);
    incoming.erase(transfer);
    return message;
  }
  return std::nullopt;
}

bool World::transferring() const { return !state_->outgoing.empty() || !state_->incoming.empty(); }

void World::mark_broken() { state_->broken = true; }

void World::exit(int status) {
  std::fflush(nullptr);
  if (state_->broken && size() > 1) state_->ranks->abort(status);
  if (rank() == 0) ::alarm(kMostSecondsToFinalize);  // a rank that has just died would be waited for without end
  // Open MPI 4.1's mpirun can crash or deadlock if it has to kill a rank that waits for others inside MPI_Finalize.
  if (size() > 1) state_->meet();
  state_->environment.reset();
  if (status != 0 && size() > 1 && launch().by_srun) std::this_thread::sleep_for(kTimeToLeave);
  std::_Exit(status);
}

}  // namespace spinodal::cluster
