// Threads that live for one call into the engine.
#ifndef TRAJMIX_WORKERS_H
#define TRAJMIX_WORKERS_H

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/math/chunk.h"

namespace trajmix {

class Workers;

// One thread's view of the pool, with memory that only this thread uses.
class Worker {
 public:
  using Task = std::function<void(int, Worker&)>;

  // Runs task(0) ... task(count - 1), on idle threads too. Tasks may call this again: threads that
  // have run out of starts then share the chunks of those still running.
  void for_each(int count, const Task& task);

  // Throws once the call is being abandoned. On the main thread it also polls the host.
  void checkpoint();

  Rows rows;
  std::vector<LaneSum> sums;

 private:
  friend class Workers;
  Workers* pool_ = nullptr;
  int depth_ = 0;
};

class Workers {
 public:
  // `poll` runs on the constructing thread about ten times a second, and throws to interrupt.
  Workers(int threads, std::function<void()> poll);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  Worker& main() { return workers_.front(); }

 private:
  friend class Worker;
  struct Job {
    const Worker::Task* task;
    int count;
    std::atomic<int> next{0};
    std::atomic<int> helpers{0};
  };

  void share(Job& job, Worker& owner);
  void drain(Job& job, Worker& worker);
  bool help(Worker& worker);
  void wait(Worker& worker, bool may_help, const std::function<bool()>& done);
  void poll_if_due(const Worker& worker);
  void fail(std::exception_ptr error);
  void throw_if_failed();
  void close();

  std::function<void()> poll_;
  std::chrono::steady_clock::time_point last_poll_;
  std::vector<Worker> workers_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::vector<Job*> jobs_;
  std::exception_ptr error_;
  std::atomic<int> open_{0};
  std::atomic<int> idle_{0};
  std::atomic<bool> failed_{false};
  std::atomic<bool> closed_{false};
};

}  // namespace trajmix

#endif
