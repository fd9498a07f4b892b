// Squared error, as in squared_error.go.

#include "table.cuh"
#include "tally.cuh"

struct SquaredErrorArgs {
  Header header;
  Batch batch;
  Matrix outputs, gradient;
  int tally;
  int unused;
};

// One block serves a member, a thread for each row.
KERNEL(squared_error, 2, SquaredErrorArgs) {
  const SquaredErrorArgs op = *args;
  const Step s(op.header, members, cursor, offset);
  const float* targets = global(reinterpret_cast<const float*>(op.batch.labels));
  float loss = 0;
  for (int row = threadIdx.x; row < s.count; row += kThreads) {
    const int index = op.batch.index(s, row);
    if (index < 0) continue;
    const float miss = *s.at(op.outputs, row) - targets[index];
    loss += miss * miss;
    if (op.gradient.rows) *s.at(op.gradient, row) = 2 * miss / s.count;
  }
  add_to_tally(s, op.tally, {loss, 0});
}
