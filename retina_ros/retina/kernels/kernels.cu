// The CUDA kernels. They read the tables of tables.py, with the runs written out for each window.
// No kernel shares memory or synchronises, so the tests can also run this file as host C++.

struct __align__(16) Window {
    int node, first_weight;
    short x, y;
    int size;
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned char to_byte(float value) {
    return (unsigned char)fminf(fmaxf(value + 0.5f, 0.0f), 255.0f);  // fmaxf turns NaN into 0
}

// One thread for each window and channel, so that neighbouring threads read neighbouring bytes.
extern "C" __global__ void sample(
    int count, int channels, const unsigned char* __restrict__ pixels, long long row_stride,
    long long pixel_stride, long long channel_stride, int height, int width, int fixation_x,
    int fixation_y, const Window* __restrict__ windows, const float* __restrict__ weights,
    float* __restrict__ out) {
    const int index = thread_index();
    if (index >= count) return;
    const int channel = index % channels;
    const Window window = windows[index / channels];
    const int x = fixation_x + window.x, y = fixation_y + window.y;
    const int top = max(0, -y), bottom = min(window.size, height - y);
    const int left = max(0, -x), right = min(window.size, width - x);
    const float* down = weights + window.first_weight;
    const float* across = down + window.size;
    float total = 0.0f, down_sum = 0.0f, across_sum = 0.0f;
    for (int column = left; column < right; ++column) across_sum += across[column];
    for (int row = top; row < bottom; ++row) {
        const long long start =
            (y + row) * row_stride + x * pixel_stride + channel * channel_stride;
        float line = 0.0f;
#pragma unroll 4
        for (int column = left; column < right; ++column)
            line += across[column] * pixels[start + column * pixel_stride];
        total += down[row] * line;
        down_sum += down[row];
    }
    const float weight = down_sum * across_sum;
    out[window.node * channels + channel] = weight > 0.0f ? fminf(total / weight, 255.0f) : 0.0f;
}

// One thread for each window and channel, and one more that adds the window to the heat map.
extern "C" __global__ void spread(
    int count, int channels, const float* __restrict__ values, int reach,
    const Window* __restrict__ windows, const float* __restrict__ weights, float* sums) {
    const int index = thread_index();
    if (index >= count) return;
    const int cell = channels + 1, channel = index % cell;
    const Window window = windows[index / cell];
    const float value = channel < channels ? values[window.node * channels + channel] : 1.0f;
    const float* down = weights + window.first_weight;
    const float* across = down + window.size;
    for (int row = 0; row < window.size; ++row) {
        const long long first = 2LL * reach * (reach + window.y + row) + reach + window.x;
        for (int column = 0; column < window.size; ++column)
            atomicAdd(sums + (first + column) * cell + channel, value * down[row] * across[column]);
    }
}

// One thread for each pixel. It leaves `sums` cleared for the next `spread`.
extern "C" __global__ void normalise(
    int count, int channels, float* __restrict__ sums, unsigned char* __restrict__ out) {
    const long long index = thread_index();
    if (index >= count) return;
    float* cell = sums + index * (channels + 1);
    for (int channel = 0; channel < channels; ++channel) {
        out[index * channels + channel] = to_byte(cell[channel] / cell[channels]);
        cell[channel] = 0.0f;
    }
    cell[channels] = 0.0f;
}

// One thread for each output, kernel and channel. `out` holds bytes if `rounded`, else floats.
extern "C" __global__ void gather(
    int count, int channels, int kernels, int rounded, const float* __restrict__ values,
    const int* __restrict__ starts, const int* __restrict__ nodes,
    const float* __restrict__ weights, void* __restrict__ out) {
    const int index = thread_index();
    if (index >= count) return;
    const int channel = index % channels, kernel = index / channels % kernels;
    const int output = index / channels / kernels;
    float total = 0.0f;
    for (long long tap = starts[output]; tap < starts[output + 1]; ++tap)
        total += weights[tap * kernels + kernel] * values[nodes[tap] * channels + channel];
    if (rounded) ((unsigned char*)out)[index] = to_byte(total);
    else ((float*)out)[index] = total;
}
