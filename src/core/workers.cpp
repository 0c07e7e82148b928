#include "core/workers.h"

#include <algorithm>
#include <utility>

namespace trajmix {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};
// Passes follow each other within microseconds, faster than a sleeping thread wakes.
constexpr int kSpinsBeforeSleep = 4000;
constexpr std::chrono::microseconds kSleep{100};

}  // namespace

void Worker::for_each(int count, const Task& task) {
  if (count > 1 && pool_->workers_.size() > 1 && (depth_ == 0 || pool_->idle_ > 0)) {
    Workers::Job job{&task, count};
    pool_->share(job, *this);
    return;
  }
  for (int i = 0; i < count; ++i) {
    checkpoint();
    task(i, *this);
  }
}

void Worker::checkpoint() {
  pool_->poll_if_due(*this);
  pool_->throw_if_failed();
}

Workers::Workers(int threads, std::function<void()> poll)
    : poll_(std::move(poll)), last_poll_(std::chrono::steady_clock::now()), workers_(threads) {
  for (Worker& worker : workers_) worker.pool_ = this;
  try {
    for (int i = 1; i < threads; ++i) {
      threads_.emplace_back(
          [this, i] { wait(workers_[i], true, [this] { return closed_.load(); }); });
    }
  } catch (...) {
    close();
    throw;
  }
}

Workers::~Workers() { close(); }

void Workers::close() {
  closed_ = true;
  for (std::thread& thread : threads_) thread.join();
}

void Workers::share(Job& job, Worker& owner) {
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    jobs_.push_back(&job);
    ++open_;
  }
  drain(job, owner);
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    jobs_.erase(std::find(jobs_.begin(), jobs_.end(), &job));
    --open_;
  }
  // An owner that is inside a task must be back as soon as its own job ends.
  wait(owner, owner.depth_ == 0, [&job] { return job.helpers == 0; });
  throw_if_failed();
}

void Workers::drain(Job& job, Worker& worker) {
  ++worker.depth_;
  try {
    for (int i = job.next++; i < job.count; i = job.next++) {
      worker.checkpoint();
      (*job.task)(i, worker);
    }
  } catch (...) {
    fail(std::current_exception());
  }
  --worker.depth_;
}

bool Workers::help(Worker& worker) {
  if (open_ == 0) return false;
  Job* job = nullptr;
  {
    const std::unique_lock<std::mutex> lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    const auto found = std::find_if(jobs_.begin(), jobs_.end(),
                                    [](const Job* open) { return open->next < open->count; });
    if (found == jobs_.end()) return false;
    job = *found;
    ++job->helpers;
  }
  --idle_;
  drain(*job, worker);
  ++idle_;
  --job->helpers;
  return true;
}

void Workers::wait(Worker& worker, bool may_help, const std::function<bool()>& done) {
  idle_ += static_cast<int>(may_help);
  for (int spins = 0; !done();) {
    if (may_help && help(worker)) {
      spins = 0;
    } else if (spins < kSpinsBeforeSleep) {
      ++spins;
      std::this_thread::yield();
    } else {
      poll_if_due(worker);
      std::this_thread::sleep_for(kSleep);
    }
  }
  idle_ -= static_cast<int>(may_help);
}

void Workers::poll_if_due(const Worker& worker) {
  if (&worker != &main() || failed_) return;
  const std::chrono::steady_clock::time_point now = std::chrono::steady_clock::now();
  if (now - last_poll_ < kPollInterval) return;
  last_poll_ = now;
  try {
    poll_();
  } catch (...) {
    fail(std::current_exception());
  }
}

void Workers::fail(std::exception_ptr error) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!failed_) error_ = std::move(error);
  failed_ = true;
}

void Workers::throw_if_failed() {
  if (failed_) std::rethrow_exception(error_);
}

}  // namespace trajmix
