// A last linear layer with few outputs, and its loss, in two kernels. See
// cuda_fuse.go. A tile of a product would be almost empty here, so these multiply
// in fp32 at either precision.

#include "cross_entropy.cu"
#include "linear.cu"
#include "squared_error.cu"

constexpr int kFewOutputs = 16;

struct OutputLayerArgs {
  LossArgs loss;
  Matrix x, w, bias;
  Matrix slope, dx;  // dx is none if the pass only measures
  Activation activation;
  int regression;
};

// spread_sums adds up each value over the warp, and returns sum c to lanes 2c and 2c+1.
DEVICE float spread_sums(float (&y)[kFewOutputs]) {
#pragma unroll
  for (int n = kFewOutputs / 2; n > 0; n /= 2) {
    const bool upper = threadIdx.x & 2 * n;
#pragma unroll
    for (int c = 0; c < n; c++) y[c] = (upper ? y[n + c] : y[c]) + exchange(upper ? y[c] : y[n + c], 2 * n);
  }
  return y[0] + exchange(y[0], 1);
}

// softmax takes a logit from each pair of lanes.
DEVICE float softmax(float logit, bool there) {
  float top = there ? logit : -INFINITY;
#pragma unroll
  for (int gap = 2; gap < 32; gap *= 2) top = fmaxf(top, exchange(top, gap));
  const float share = there ? expf(logit - top) : 0;
  float sum = share;
#pragma unroll
  for (int gap = 2; gap < 32; gap *= 2) sum += exchange(sum, gap);
  return share / sum;
}

// A warp takes kRows rows forward, through the loss and back. To stay short and free
// of branches, it reads the last output's weights for those that are not there.
KERNEL(output_layer, 2, OutputLayerArgs) {
  constexpr int kRows = 2;
  const OutputLayerArgs& op = *args;
  const Step s(op.loss.header, members, cursor, offset);
  const int top = (blockIdx.x * (kThreads / 32) + threadIdx.x / 32) * kRows, lane = threadIdx.x % 32, mine = lane / 2;
  if (top >= s.count) return;
  const int outputs = op.w.rows, inputs = op.w.cols, stride = op.w.stride();
  const float* w = s.at(op.w);
  const auto weights = [&](int c, int col) { return load_quad(w + (min(c, outputs - 1) * stride + col)); };
  const auto row = [&](int r) { return min(top + r, s.count - 1); };
  const bool trains = op.dx.rows, there = mine < outputs, stores = lane % 2 == 0 && mine < op.bias.stride();
  const float bias = there ? *s.at(op.bias, 0, mine) : 0;
  const int position = trains ? op.loss.batch.unchecked_index(s, row(lane % kRows)) : -1;

  float y[kRows][kFewOutputs] = {};
#pragma unroll 1
  for (int col = 4 * lane; col < inputs; col += 128) {
    Quad in[kRows];
#pragma unroll
    for (int r = 0; r < kRows; r++) in[r] = load_quad(s.at(op.x, row(r), col));
#pragma unroll
    for (int c = 0; c < kFewOutputs; c++) {
      const Quad q = weights(c, col);
#pragma unroll
      for (int i = 0; i < 4 * kRows; i++) y[i / 4][c] += in[i / 4].v[i % 4] * q.v[i % 4];
    }
  }
  // The tally reports a row or label that is out of bounds.
  const int labels = unsigned(position) < unsigned(op.loss.batch.rows) ? global(op.loss.batch.labels)[position] : 0;
  float output[kRows];
#pragma unroll
  for (int r = 0; r < kRows; r++) {
    output[r] = spread_sums(y[r]) + bias;
    if (stores && top + r < s.count) *s.at(op.loss.outputs, top + r, mine) = there ? output[r] : 0;
  }
  if (!trains) return;

#pragma unroll
  for (int r = 0; r < kRows; r++) {
    const float label = exchange(__uint_as_float(labels), lane ^ r);
    const float miss = op.regression ? 2 * (output[r] - label) : softmax(output[r], there) - (unsigned(mine) == __float_as_uint(label));
    const float gradient = there ? miss / s.count : 0;
    if (stores && top + r < s.count) *s.at(op.loss.gradient, top + r, mine) = gradient;
#pragma unroll
    for (int c = 0; c < kFewOutputs; c++) y[r][c] = exchange(gradient, lane ^ 2 * c);
  }
  const bool sloped = op.slope.rows;
  const Activation activation = op.activation;
  const Matrix saved = sloped ? op.slope : op.x;
#pragma unroll 1
  for (int col = 4 * lane; col < inputs; col += 128) {
    Quad before[kRows], dx[kRows] = {};
#pragma unroll
    for (int r = 0; r < kRows; r++) before[r] = load_quad(s.at(saved, row(r), col));
#pragma unroll
    for (int c = 0; c < kFewOutputs; c++) {
      const Quad q = weights(c, col);
#pragma unroll
      for (int r = 0; r < kRows; r++) dx[r] += q * y[r][c];
    }
#pragma unroll
    for (int r = 0; r < kRows; r++) {
#pragma unroll
      for (int j = 0; j < 4; j++) {
        dx[r].v[j] = sloped ? dx[r].v[j] * before[r].v[j] : activate_backward(activation, before[r].v[j], dx[r].v[j]);
      }
      if (top + r < s.count) store_wide(s.at(op.dx, top + r, col), dx[r].padded(inputs - col).v);
    }
  }
}

struct OutputUpdateArgs {
  LinearUpdateArgs update;
  LossArgs loss;  // without a gradient
  int regression;
  int unused;
};

// A block updates 32 columns of the weights: each warp sums every eighth row, a
// lane four outputs by four columns. Two more blocks take the biases and the tally.
KERNEL(output_update, 3, OutputUpdateArgs) {
  constexpr int kWarps = kThreads / 32;
  __shared__ Quad partial[kWarps][4][32];
  const LinearUpdateArgs& op = args->update;
  const Step s(args->loss.header, members, cursor, offset);
  if (blockIdx.x == 0) return args->regression ? squared_error_step(args->loss, s) : cross_entropy_step(args->loss, s);
  if (blockIdx.x == 1) return update_bias(op, s, 0, &partial[0][0][0]);

  const Matrix x = op.x.matrix, dy = op.dy;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int col = (blockIdx.x - 2) * 32 + lane % 8 * 4, first_output = lane / 8 * 4;
  const bool updates = warp < 4 && first_output + warp < dy.cols && col < x.cols;
  const UpdateRule rule(s, op.w);
  const UpdateRule::State state = updates ? rule.load(first_output + warp, col) : UpdateRule::State{};
  Quad sums[4] = {};
  if (col < x.cols && first_output < dy.cols) {
    constexpr int kInFlight = 4;
#pragma unroll 1
    for (int first = warp; first < s.count; first += kWarps * kInFlight) {
      Quad in[kInFlight] = {}, out[kInFlight] = {};
#pragma unroll
      for (int i = 0; i < kInFlight; i++) {
        const int row = first + i * kWarps;
        if (row < s.count) in[i] = load_quad(s.at(x, row, col)), out[i] = load_quad(s.at(dy, row, first_output));
      }
#pragma unroll
      for (int i = 0; i < kInFlight; i++) {
#pragma unroll
        for (int c = 0; c < 4; c++) sums[c] += in[i] * out[i].v[c];
      }
    }
  }
#pragma unroll
  for (int c = 0; c < 4; c++) store_quad(&partial[warp][c][lane], sums[c]);
  __syncthreads();
  if (!updates) return;
  Quad gradient = {};
#pragma unroll
  for (int i = 0; i < kWarps; i++) gradient += load_quad(&partial[i][warp][lane]);
  rule.update(first_output + warp, col, state, gradient.padded(x.cols - col));
}
