// Counter-based random numbers, bit for bit those of random.go.
#pragma once

#include "step.cuh"

enum Purpose { kForUniform, kForShuffle, kForDropout };

DEVICE uint64 draw(uint64 key, uint64 n) {
  uint64 z = key + (n + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}
