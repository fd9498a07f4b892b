// Optimizers, as in optimizer.go. Members of a pack may each have their own.
#pragma once

#include "step.cuh"

enum Method { kAdamW, kAdam, kSGD };

struct Param {
  Matrix value, m, v;
};

// UpdateRule is the member's optimizer at one step, for one parameter. Loading
// is apart from updating so that a thread can have many loads in flight.
class UpdateRule {
 public:
  struct State {
    Quad w, m, v;
  };

  DEVICE UpdateRule(const Step& s, const Param& p)
      : w_(s.at(p.value)), m_(s.at(p.m)), v_(s.at(p.v)), stride_(p.value.stride()) {
    const Member& o = *s.member;
    const float t = o.steps + s.number + 1;
    adam_ = o.method != kSGD;
    momentum_ = o.momentum;
    l2_ = o.method == kAdamW ? 0 : o.weight_decay;
    keep_ = o.method == kAdamW ? 1 - o.lr * o.weight_decay : 1;
    rate_ = adam_ ? o.lr / -expm1f(t * kLogBeta1) : o.lr;
    unbias_ = 1 / sqrtf(-expm1f(t * kLogBeta2));
  }

  DEVICE State load(int row, int col) const {
    const int64 at = int64(row) * stride_ + col;
    State s = {load_quad(w_ + at), {}, {}};
    if (has_m()) s.m = load_quad(m_ + at);
    if (adam_) s.v = load_quad(v_ + at);
    return s;
  }

  DEVICE void update(int row, int col, State s, const Quad& gradient) const {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      float &w = s.w.v[i], &m = s.m.v[i], &v = s.v.v[i];
      const float g = gradient.v[i] + l2_ * w;
      m = adam_ ? 0.9f * m + 0.1f * g : momentum_ * m + g;
      v = 0.999f * v + 0.001f * g * g;
      w = w * keep_ - rate_ * (adam_ ? __fdividef(m, sqrtf(v) * unbias_ + 1e-8f) : m);
    }
    const int64 at = int64(row) * stride_ + col;
    store_quad(w_ + at, s.w);
    if (has_m()) store_quad(m_ + at, s.m);
    if (adam_) store_quad(v_ + at, s.v);
  }

 private:
  static constexpr float kLogBeta1 = -0.10536051565782628f;    // log 0.9
  static constexpr float kLogBeta2 = -0.0010005003335835344f;  // log 0.999

  DEVICE bool has_m() const { return adam_ || momentum_ != 0; }

  float *w_, *m_, *v_;
  int stride_;
  bool adam_;
  float momentum_, l2_, keep_, rate_, unbias_;
};
