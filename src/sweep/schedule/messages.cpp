#include "sweep/schedule/messages.hpp"

#include "sweep/job/job_algorithms.hpp"

namespace spinodal::sweep {

std::string pack_briefing(const Job& job, int threads, const CheckpointOrders& checkpoints) {
  Packer packer;
  packer.put(threads);
  packer.put(job.name);
  packer.put(job.text);
  packer.put(checkpoints.folder);
  packer.put(checkpoints.expected);
  packer.put(checkpoints.seconds_left);
  for (const auto& entry : job.algorithms) {
    packer.put(entry.second.located);
    packer.put(entry.second.algorithm.method.revision);
  }
  return std::move(packer.bytes());
}

Briefing unpack_briefing(std::string_view bytes) {
  Unpacker unpacker(bytes);
  const auto threads = unpacker.get<int>();
  const auto name = unpacker.get<std::string>();
  Briefing briefing{parse_job(unpacker.get<std::string_view>(), name),
                    threads,
                    {unpacker.get<std::string>(), unpacker.get_list<std::string>(), unpacker.get<double>()}};
  for (auto& entry : briefing.job.algorithms) {
    const auto words = unpacker.get_list<std::string>();
    const auto revision = unpacker.get<std::string>();
    if (!words.empty()) attach_program(entry.second, words, revision);
  }
  return briefing;
}

std::string pack_batch(std::span<const Task> tasks) {
  Packer packer;
  for (const auto& [ticket, cells] : tasks) {
    for (const std::size_t number : {ticket.lane, ticket.study, ticket.index, cells.size()}) packer.put(number);
    packer.put(ticket.cost);
    packer.put(ticket.bytes);
    for (const Cell& cell : cells) {
      packer.put(cell.part);
      packer.put(cell.index);
    }
  }
  return std::move(packer.bytes());
}

std::vector<Task> unpack_batch(std::string_view bytes) {
  std::vector<Task> tasks;
  for (Unpacker unpacker(bytes); !unpacker.empty();) {
    auto& [ticket, cells] = tasks.emplace_back();
    for (std::size_t* number : {&ticket.lane, &ticket.study, &ticket.index}) *number = unpacker.get<std::size_t>();
    cells.resize(unpacker.get<std::size_t>());
    ticket.cost = unpacker.get<double>();
    ticket.bytes = unpacker.get<double>();
    for (Cell& cell : cells) cell = {unpacker.get<Part>(), unpacker.get<std::size_t>()};
  }
  return tasks;
}

void pack_reply(Packer& packer, const Reply& reply) {
  packer.put(reply.seconds);
  packer.put(reply.failure);
  packer.put(reply.rows);
  packer.put(reply.checkpoint);
}

Reply unpack_reply(Unpacker& unpacker) {
  return {unpacker.get<double>(), unpacker.get<std::string_view>(), unpacker.get<std::string_view>(),
          unpacker.get<std::string_view>()};
}

void unpack_rows(std::string_view rows, Results& results) {
  for (Unpacker unpacker(rows); !unpacker.empty();) {
    Table& table = results[unpacker.get<Part>()];
    const auto cell = unpacker.get<std::size_t>();
    table.status.at(cell) = unpacker.get<std::int8_t>();
    for (Column& column : table.columns) column.values[cell] = unpacker.get<double>();
    for (Series& series : table.series) series.set(cell, unpacker.get_list<double>());
  }
}

}  // namespace spinodal::sweep
