#include "capi/bridge/thread_pool.h"

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/ThreadPool.h"

#include <condition_variable>
#include <mutex>

void bridgeRunOnThreads(MlirContext context, size_t count, void (*task)(void *), void *userData) {
  struct Helpers {
    std::mutex mutex;
    std::condition_variable haveLeft;
    size_t numRunning = 0;
    bool isOver = false;
  };
  // A thread may wake only after this function has returned.
  auto helpers = std::make_shared<Helpers>();
  auto &pool = static_cast<mlir::MLIRContext *>(context.ptr)->getThreadPool();
  for (size_t i = 1; i < count; ++i)
    pool.async([=] {
      std::unique_lock lock(helpers->mutex);
      if (helpers->isOver)
        return;
      ++helpers->numRunning;
      lock.unlock();
      task(userData);
      lock.lock();
      if (--helpers->numRunning == 0)
        helpers->haveLeft.notify_one();
    });
  task(userData);
  std::unique_lock lock(helpers->mutex);
  helpers->isOver = true;
  helpers->haveLeft.wait(lock, [&] { return helpers->numRunning == 0; });
}
