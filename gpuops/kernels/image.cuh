// How the convolutions read images, as in image.go.
//
// Their unit of work is a window of 2×2 pixels. The 3×3 neighbourhoods of its
// four places make up a patch of 4×4 pixels, which a thread keeps in registers.
#pragma once

#include "table.cuh"

constexpr int kTaps = 9;

struct Image {
  int channels, height, width;
  int pitch;  // from one pixel to the next, in values
};

// Window is number i of the step's windows, `down` by `across` to an image.
struct Window {
  int row;  // of the step; not below its count for a window past the end
  int number, y, x;

  DEVICE Window(unsigned i, unsigned down, unsigned across)
      : row(i / (down * across)),
        number(i - row * down * across),
        y(number / across),
        x(number - y * across) {}
};

// A patch's at[1][1] is the first pixel of its window.
template <class T>
struct Patch {
  T at[4][4];
};

// read_patch calls load(pixel number) for the pixels that are in the image. The
// others, and all of them unless `valid`, are zeros.
template <class T, class Load>
DEVICE Patch<T> read_patch(const Image& image, const Window& w, bool valid, Load load) {
  const int top = 2 * w.y - 1, left = 2 * w.x - 1;
  const unsigned height = valid ? image.height : 0, width = image.width;
  Patch<T> patch;
#pragma unroll
  for (int r = 0; r < 4; r++) {
#pragma unroll
    for (int c = 0; c < 4; c++) {
      const bool inside = (unsigned(top + r) < height) & (unsigned(left + c) < width);
      patch.at[r][c] = inside ? load((top + r) * image.width + left + c) : T{};
    }
  }
  return patch;
}

// TableImages are a batch's rows: a plane of bytes or floats for each channel.
struct TableImages {
  const Step& step;
  const Batch batch;
  const Image image;
  const bool bytes;

  // row is where the window's image starts, in values, or negative if there is none.
  DEVICE int64 row(const Window& w) const {
    return w.row < step.count ? int64(batch.index(step, w.row)) * batch.stride : -1;
  }

  // values are as stored; they want multiplying by batch.scale.
  DEVICE Patch<float> values(const Window& w, int64 row, int channel) const {
    const int64 first = row + channel * image.height * image.width;
    if (bytes) {
      const unsigned char* plane = global(static_cast<const unsigned char*>(batch.values)) + first;
      return read_patch<float>(image, w, row >= 0, [plane](int pixel) { return float(plane[pixel]); });
    }
    const float* plane = global(static_cast<const float*>(batch.values)) + first;
    return read_patch<float>(image, w, row >= 0, [plane](int pixel) { return plane[pixel]; });
  }
};

// MatrixImages are a matrix's rows, with each pixel's channels in whole quads.
struct MatrixImages {
  const Step& step;
  const Matrix matrix;
  const Image image;

  DEVICE bool has(const Window& w, int channel) const {
    return w.row < step.count && channel < image.channels;
  }

  DEVICE Patch<float> values(const Window& w, int channel) const {
    const float* first = step.at(matrix, w.row, channel);
    return read_patch<float>(image, w, has(w, channel),
                             [&](int pixel) { return first[pixel * image.pitch]; });
  }

  DEVICE Patch<Quad> quads(const Window& w, int channel) const {
    const float* first = step.at(matrix, w.row, channel);
    return read_patch<Quad>(image, w, has(w, channel),
                            [&](int pixel) { return load_quad(first + pixel * image.pitch); });
  }
};

// Routed is the gradient at four channels of a pooled pixel, and a byte for
// each that names the place in the window that it goes back to.
struct Routed {
  Quad gradient;
  unsigned places;

  DEVICE Quad at(unsigned place) const {
    Quad q;
#pragma unroll
    for (int j = 0; j < 4; j++) q.v[j] = ((places ^ place << 8 * j) & 3u << 8 * j) ? 0 : gradient.v[j];
    return q;
  }
};

// argmax_word is where the places of a pooled pixel's quad of channels are.
DEVICE unsigned* argmax_word(const Step& s, const Matrix& argmax, const Image& pooled, int row, int pixel,
                             int channel) {
  return reinterpret_cast<unsigned*>(
      s.at(argmax, row, pixel * ((pooled.channels + 3) >> 2) + (channel >> 2)));
}

// PooledGradient is the gradient before a pool, which is never stored: it is
// made from the one after the pool.
struct PooledGradient {
  const Step& step;
  const Matrix dy, argmax;
  const Image pooled;

  // routed is zeros outside the step's images.
  DEVICE Routed routed(int row, int y, int x, int channel) const {
    if ((row >= step.count) | (channel >= pooled.channels) | (unsigned(y) >= unsigned(pooled.height)) |
        (unsigned(x) >= unsigned(pooled.width))) {
      return {};
    }
    const int pixel = y * pooled.width + x;
    const float* from = step.at(dy, row, pixel * pooled.pitch + channel);
    Routed r = {{}, *argmax_word(step, argmax, pooled, row, pixel, channel)};
    if (pooled.pitch % 4 == 0) {
      r.gradient = load_quad(from);
    } else {
#pragma unroll
      for (int j = 0; j < 4; j++) r.gradient.v[j] = channel + j < pooled.channels ? from[j] : 0;
    }
    return r;
  }

  // A patch overlaps its own window and the eight around it.
  DEVICE Patch<Quad> quads(const Window& w, int channel) const {
    Routed around[3][3];
#pragma unroll
    for (int i = 0; i < 9; i++)
      around[i / 3][i % 3] = routed(w.row, w.y + i / 3 - 1, w.x + i % 3 - 1, channel);
    Patch<Quad> patch;
#pragma unroll
    for (int r = 1; r <= 4; r++) {
#pragma unroll
      for (int c = 1; c <= 4; c++) patch.at[r - 1][c - 1] = around[r / 2][c / 2].at(r % 2 * 2 + c % 2);
    }
    return patch;
  }
};
