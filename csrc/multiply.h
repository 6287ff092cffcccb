/* The matrix products that all of a network's heavy work comes down to. */
#ifndef TNN_MULTIPLY_H
#define TNN_MULTIPLY_H

#include "activations.h"

/* What happens to a result on its way from the registers to memory. */
typedef enum {
    KEEP,
    RECTIFY,    /* ReLU */
    GATE_SIGN,  /* zero where the gate is not positive: back through a ReLU */
    GATE_SCALE, /* times the gate: back through any other activation */
} Finish;

/* C = A B. A is read a float at a time, so it may have any strides; rows of B and C are read and
 * written as whole vectors. Each result is one chain of multiply-adds in order of depth, so its
 * bits do not depend on the tile it falls in, nor on which of two matrices plays A. */
typedef struct {
    const float *a, *b;
    float *c;
    size_t a_row, a_step; /* A[m][k] is a[m * a_row + k * a_step] */
    size_t b_row, c_row;
    size_t depth;
    bool add; /* carry on from what C holds */
    Finish finish;
    const float *gate; /* laid out as C */
} Product;

/* A tile keeps height x width results in registers, beside a row of B and one float of A. Eight
 * or more results hide the multiply-add's delay; squarer tiles need fewer loads for each. */
enum {
    TALLEST = 8,
    WIDEST = REGISTERS == 32 ? 4 : 3,
    LONE_WIDEST = 8, /* for a C of one row */
    MOST_RESULTS = REGISTERS == 32 ? 24 : 12,
};

INLINE vec finished(Finish finish, vec result, const float *gate, size_t at) {
    switch (finish) {
    case RECTIFY: return relu(result);
    case GATE_SIGN: return vec_where(vec_load(gate + at) > 0.0f, result);
    case GATE_SCALE: return result * vec_load(gate + at);
    default: return result;
    }
}

#define EACH_RESULT UNROLL for (int i = 0; i < height; i++) UNROLL for (int j = 0; j < width; j++)

INLINE void store_tile(const Product *p, Finish finish, size_t at, const vec *results, int height,
                       int width) {
    EACH_RESULT {
        size_t place = at + i * p->c_row + j * LANES;
        vec_store(p->c + place, finished(finish, results[i * width + j], p->gate, place));
    }
}

/* Tiles of C, one under another, over rows [row, end) from `column` on. */
INLINE void multiply_tiles(const Product *product, size_t row, size_t end, size_t column,
                           int height, int width) {
    if (height * width > MOST_RESULTS) return;
    const Product local = *product, *p = &local; /* stores to C cannot touch a copy */
    for (; row < end; row += height) {
        const float *a = p->a + row * p->a_row, *b = p->b + column;
        size_t at = row * p->c_row + column;
        vec results[MOST_RESULTS], b_row[LONE_WIDEST];
        if (p->add) {
            EACH_RESULT results[i * width + j] = vec_load(p->c + at + i * p->c_row + j * LANES);
        } else {
            EACH_RESULT results[i * width + j] = vec_zero();
        }
        size_t steps = p->depth;
        do {
            UNROLL for (int j = 0; j < width; j++) b_row[j] = vec_load(b + j * LANES);
            EACH_RESULT results[i * width + j] =
                vec_fma(vec_splat(a[i * p->a_row]), b_row[j], results[i * width + j]);
            a += p->a_step;
            b += p->b_row;
        } while (--steps);
        if (p->finish == KEEP) store_tile(p, KEEP, at, results, height, width);
        else if (p->finish == RECTIFY) store_tile(p, RECTIFY, at, results, height, width);
        else if (p->finish == GATE_SIGN) store_tile(p, GATE_SIGN, at, results, height, width);
        else store_tile(p, GATE_SCALE, at, results, height, width);
    }
}

/* A tile's size must be a constant for it to stay in registers, so each gets its own function. */
typedef void Tiles(const Product *p, size_t row, size_t end, size_t column);
#define DEFINE_TILES(h, w)                                                                         \
    static void tiles_##h##x##w(const Product *p, size_t row, size_t end, size_t column) {         \
        multiply_tiles(p, row, end, column, h, w);                                                 \
    }
#define LIST_TILES(h, w) [w][h] = tiles_##h##x##w,
#define HEIGHTS(DO, w) DO(1, w) DO(2, w) DO(3, w) DO(4, w) DO(5, w) DO(6, w) DO(7, w) DO(8, w)
#define SIZES(DO) HEIGHTS(DO, 1) HEIGHTS(DO, 2) HEIGHTS(DO, 3) HEIGHTS(DO, 4) DO(1, 8)
SIZES(DEFINE_TILES)
static Tiles *const TILES[LONE_WIDEST + 1][TALLEST + 1] = {SIZES(LIST_TILES)};

/* A strip of C, `width` vectors wide. The last two tiles share what is left over evenly, since
 * one very short tile would stall on its few chains. */
INLINE void multiply_strip(const Product *p, size_t rows, size_t column, size_t width) {
    size_t height = smaller(TALLEST, MOST_RESULTS / width), left = rows % height, row = 0;
    if (rows > height && left) left += height;
    if (rows > left) TILES[width][height](p, 0, row = rows - left, column);
    if (left > height) {
        TILES[width][left / 2](p, row, row + left / 2, column);
        row += left / 2;
    }
    if (row < rows) TILES[width][rows - row](p, row, rows, column);
}

/* Fills `rows` x `columns` of C, the columns rounded up to whole vectors. */
static void multiply(const Product *p, size_t rows, size_t columns) {
    for (size_t left = divide_up(columns, LANES), column = 0, width; left; left -= width) {
        if (rows == 1) {
            width = left >= LONE_WIDEST ? LONE_WIDEST : smaller(left, 4);
            TILES[width][1](p, 0, 1, column);
        } else if (rows <= MOST_RESULTS / WIDEST && left == 1) {
            TILES[width = 1][rows](p, 0, rows, column);
        } else if (left == 1) {
            multiply_strip(p, rows, column, width = 1);
        } else if (WIDEST == 4 && left >= 4 && left != 5) {
            multiply_strip(p, rows, column, width = 4);
        } else if (left % 2) {
            multiply_strip(p, rows, column, width = 3);
        } else {
            multiply_strip(p, rows, column, width = 2);
        }
        column += width * LANES;
    }
}

/* results[m * step] (+)= row m of `matrix` . `vector`, for when the long side of the work lies
 * along the sum. Both are read in whole vectors; what lies past `length` does not count. */
INLINE void dot_rows(const float *matrix, size_t row_stride, size_t rows, const float *vector,
                     size_t length, float *results, size_t step, bool add) {
    enum { AT_ONCE = 4 };
    size_t tail = (length - 1) / LANES * LANES;
    vec last = vec_where(vec_lanes_below(length - tail), vec_load(vector + tail));
    for (size_t row = 0; row < rows; row += AT_ONCE) {
        const float *from[AT_ONCE];
        vec sums[AT_ONCE];
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
            from[i] = matrix + smaller(row + i, rows - 1) * row_stride;
            sums[i] = vec_load(from[i] + tail) * last;
        }
        for (size_t k = 0; k < tail; k += LANES) {
            UNROLL for (size_t i = 0; i < AT_ONCE; i++)
                sums[i] = vec_fma(vec_load(from[i] + k), vec_load(vector + k), sums[i]);
        }
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
            if (row + i >= rows) break;
            float *result = results + (row + i) * step;
            *result = add ? *result + vec_sum(sums[i]) : vec_sum(sums[i]);
        }
    }
}

#endif
