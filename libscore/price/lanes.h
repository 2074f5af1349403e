/* Eight lanes of the compiler's generic vectors, and the few operations that they lack. */
#ifndef LIBSCORE_PRICE_LANES_H
#define LIBSCORE_PRICE_LANES_H

#include <string.h>

#include "price/kernels.h"

typedef float floats __attribute__((vector_size(SWI_LANES * 4)));
typedef int32_t ints __attribute__((vector_size(SWI_LANES * 4)));

#if defined(__x86_64__)
#include <immintrin.h>
#define LANES_NAME "avx2"
#define LANES_AVAILABLE __builtin_cpu_supports("avx2")
#define LANES_CODE __attribute__((target("avx2")))
#elif defined(__aarch64__)
#define LANES_NAME "neon"
#define LANES_AVAILABLE 1
#define LANES_CODE
#else
#define LANES_NAME "generic"
#define LANES_AVAILABLE 0
#define LANES_CODE
#endif

LANES_CODE static inline floats lanes_load(const float *from)
{
    floats lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

LANES_CODE static inline void lanes_store(float *to, floats lanes)
{
    memcpy(to, &lanes, sizeof lanes);
}

LANES_CODE static inline floats lanes_all(float value)
{
    return (floats){value, value, value, value, value, value, value, value};
}

/* Plain loads, as the gather instruction is slow on many processors. */
LANES_CODE static inline floats lanes_gather(const float *table, const uint32_t *at)
{
    return (floats){table[at[0]], table[at[1]], table[at[2]], table[at[3]],
                    table[at[4]], table[at[5]], table[at[6]], table[at[7]]};
}

#if defined(__x86_64__)

/* Both give `b` where either is NaN. */
LANES_CODE static inline floats lanes_min(floats a, floats b)
{
    return _mm256_min_ps(a, b);
}

LANES_CODE static inline floats lanes_max(floats a, floats b)
{
    return _mm256_max_ps(a, b);
}

/* From a table of SWI_VECTOR_SEGMENTS_MAX. */
LANES_CODE static inline floats lanes_look_up(const float *table, ints at)
{
    __m256 low = _mm256_permutevar8x32_ps(lanes_load(table), (__m256i)at);
    __m256 high = _mm256_permutevar8x32_ps(lanes_load(table + SWI_LANES), (__m256i)at);
    return _mm256_blendv_ps(low, high, (__m256)_mm256_slli_epi32((__m256i)at, 28));
}

/* As lanes_gather, and quicker where the indexes lie close together, as a block's sites mostly do.
 * Reads up to SWI_LANES beyond an index. */
LANES_CODE static inline floats lanes_gather_near(const float *table, const uint32_t *at)
{
    uint32_t first = at[0] < SWI_LANES ? 0 : at[0];
    ints offsets;
    memcpy(&offsets, at, sizeof offsets);
    offsets -= (int32_t)first;
    if (!_mm256_testz_si256((__m256i)offsets, _mm256_set1_epi32(~(SWI_LANES - 1))))
        return lanes_gather(table, at);
    return _mm256_permutevar8x32_ps(lanes_load(table + first), (__m256i)offsets);
}

LANES_CODE static inline floats lanes_pick(ints mask, floats a, floats b)
{
    return _mm256_blendv_ps(b, a, (__m256)mask);
}

/* Stores sixteen values up to 255, and 0 for those below 0. */
LANES_CODE static inline void lanes_store_bytes(uint8_t *to, ints first, ints second)
{
    __m256i halves = _mm256_packs_epi32((__m256i)first, (__m256i)second);
    __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
}

#else

static inline floats lanes_pick(ints mask, floats a, floats b)
{
    return (floats)((mask & (ints)a) | (~mask & (ints)b));
}

static inline floats lanes_gather_near(const float *table, const uint32_t *at)
{
    return lanes_gather(table, at);
}

static inline floats lanes_min(floats a, floats b)
{
    return lanes_pick(a < b, a, b);
}

static inline floats lanes_max(floats a, floats b)
{
    return lanes_pick(a > b, a, b);
}

static inline floats lanes_look_up(const float *table, ints at)
{
    uint32_t indexes[SWI_LANES];
    memcpy(indexes, &at, sizeof indexes);
    return lanes_gather(table, indexes);
}

static inline void lanes_store_bytes(uint8_t *to, ints first, ints second)
{
    for (size_t i = 0; i < SWI_LANES; i++) {
        to[i] = (uint8_t)(first[i] > 0 ? first[i] : 0);
        to[SWI_LANES + i] = (uint8_t)(second[i] > 0 ? second[i] : 0);
    }
}

#endif
#endif
