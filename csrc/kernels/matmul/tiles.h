/* The dense matrix product, in register tiles: most of a network's arithmetic. */
#ifndef TNN_TILES_H
#define TNN_TILES_H

#include "kernels/activations.h"
#include "kernels/matmul/prefetch.h"

#ifndef TILE_FMA /* bfloat16.h has another */
#define TILE_FMA vec_fma
#endif

/* What happens to a result on its way from the registers to memory. */
typedef enum {
    KEEP,
    RECTIFY,    /* ReLU */
    GATE_SIGN,  /* zero where the gate is not positive: back through a ReLU */
    GATE_SCALE, /* times the gate: back through any other activation */
} Epilogue;

/* C = start + A B. A is read a float at a time, so it may have any strides; rows of B and C
 * are read and written as whole vectors. Each result is one chain of multiply-adds in order of
 * depth, so its bits do not depend on the tile it falls in, nor on which matrix is A. */
typedef struct Product {
    const float *a, *b;
    float *c;
    size_t a_row, a_step; /* A[m][k] is a[m * a_row + k * a_step] */
    size_t b_row, c_row;
    size_t depth;
    const float *start;      /* what the results start from, laid out as C; NULL for zero */
    const float *row_starts; /* or one value for each row */
    const float *gate;       /* laid out as C */
    Prefetch *prefetch;
    Epilogue epilogue;
    bool b_transposed, c_transposed; /* stored by column; only sparse.h takes these */
} Product;

/* A tile keeps height x width results in registers, beside a row of B and one float of A. Eight
 * or more results hide the multiply-add's delay; squarer tiles need fewer loads for each. */
enum {
    TALLEST = 8,
    WIDEST = REGISTERS == 32 ? 4 : 3,
    ROW_WIDEST = 8, /* for a C of one row */
    /* NEON takes each float of A from a register of its own, which leaves fewer. */
    MOST_RESULTS = REGISTERS == 16 ? 12 : LANES == 4 ? 20 : 24,
};

INLINE bool is_gated(Epilogue epilogue) { return epilogue == GATE_SIGN || epilogue == GATE_SCALE; }

INLINE vec apply_epilogue(Epilogue epilogue, vec result, const float *gate) {
    switch (epilogue) {
    case RECTIFY: return relu(result);
    case GATE_SIGN: return vec_where(vec_load(gate) > 0.0f, result);
    case GATE_SCALE: return result * vec_load(gate);
    default: return result;
    }
}

#define EACH_ROW UNROLL for (int i = 0; i < height; i++)
#define EACH_COLUMN UNROLL for (int j = 0; j < width; j++)

/* Runs `kernel(..., left, width)` on each strip of neurons. A strip starts at neuron `left`, and
 * its width in vectors is a constant, so that its sums stay in registers. */
enum { STRIP_WIDEST = 4 };
#define EACH_STRIP(neurons, kernel, ...)                                                           \
    for (size_t left = 0; left < (neurons); left += STRIP_WIDEST * LANES) {                        \
        size_t vectors = divide_up((neurons) - left, LANES);                                       \
        if (vectors == 1) kernel(__VA_ARGS__, left, 1);                                            \
        else if (vectors == 2) kernel(__VA_ARGS__, left, 2);                                       \
        else if (vectors == 3) kernel(__VA_ARGS__, left, 3);                                       \
        else kernel(__VA_ARGS__, left, STRIP_WIDEST);                                              \
    }

INLINE void start_tile(const Product *p, size_t row, size_t column, vec *results, int height,
                       int width) {
    if (p->row_starts) {
        const float *starts = p->row_starts + row;
        EACH_ROW EACH_COLUMN results[i * width + j] = vec_splat(starts[i]);
    } else if (p->start) {
        const float *start = p->start + row * p->c_row + column;
        EACH_ROW {
            EACH_COLUMN results[i * width + j] = vec_load(start + j * LANES);
            start += p->c_row;
            OPAQUE(start);
        }
    } else {
        EACH_ROW EACH_COLUMN results[i * width + j] = vec_zero();
    }
}

INLINE void store_tile(const Product *p, Epilogue epilogue, size_t at, const vec *results,
                       int height, int width) {
    float *c = p->c;
    const float *gate = is_gated(epilogue) ? p->gate : c;
    size_t c_row = p->c_row;
    EACH_ROW {
        OPAQUE(at);
        EACH_COLUMN vec_store(c + at + j * LANES, apply_epilogue(epilogue, results[i * width + j],
                                                                 gate + at + j * LANES));
        at += c_row;
    }
}

INLINE void multiply_tile(const Product *p, size_t row, size_t column, int height, int width) {
    size_t a_row = p->a_row, a_step = p->a_step, b_row = p->b_row, steps = p->depth;
    const float *a = p->a + row * a_row, *b = p->b + column;
    vec results[MOST_RESULTS], across[ROW_WIDEST];
    prefetch_some(p->prefetch);
    start_tile(p, row, column, results, height, width);
    do {
        const float *a_lower = a + (height > 3 ? 3 : 0) * a_row; /* so offsets need few registers */
        const float *a_lowest = a + (height > 6 ? 6 : 0) * a_row;
        EACH_COLUMN {
            const float *from = b + j * LANES;
            across[j] = height > 1 ? vec_load_once(from) : vec_load(from);
        }
        EACH_ROW {
            vec factor = vec_splat((i < 3 ? a : i < 6 ? a_lower : a_lowest)[i % 3 * a_row]);
            EACH_COLUMN
                results[i * width + j] = TILE_FMA(factor, across[j], results[i * width + j]);
        }
        a += a_step;
        b += b_row;
    } while (--steps);
    size_t at = row * p->c_row + column;
    if (p->epilogue == KEEP) store_tile(p, KEEP, at, results, height, width);
    else if (p->epilogue == RECTIFY) store_tile(p, RECTIFY, at, results, height, width);
    else if (p->epilogue == GATE_SIGN) store_tile(p, GATE_SIGN, at, results, height, width);
    else store_tile(p, GATE_SCALE, at, results, height, width);
}

/* A tile's size must be a constant for it to stay in registers, so each size gets a function. It
 * covers rows [top, bottom) and columns [left, right) of C, going down one strip after another. */
typedef void Tiles(const Product *p, size_t top, size_t bottom, size_t left, size_t right);
#define DEFINE_TILES(h, w)                                                                         \
    static void tiles_##h##x##w(const Product *p, size_t top, size_t bottom, size_t left,          \
                                size_t right) {                                                    \
        if (h * w > MOST_RESULTS) return;                                                          \
        for (; left < right; left += w * LANES)                                                    \
            for (size_t row = top; row < bottom; row += h) multiply_tile(p, row, left, h, w);      \
    }
#define LIST_TILES(h, w) [w][h] = tiles_##h##x##w,
#define HEIGHTS(DO, w) DO(1, w) DO(2, w) DO(3, w) DO(4, w) DO(5, w) DO(6, w) DO(7, w) DO(8, w)
#define SIZES(DO) HEIGHTS(DO, 1) HEIGHTS(DO, 2) HEIGHTS(DO, 3) HEIGHTS(DO, 4) DO(1, 8)
SIZES(DEFINE_TILES)
static Tiles *const TILES[ROW_WIDEST + 1][TALLEST + 1] = {SIZES(LIST_TILES)};

/* Covers `strips` strips, `width` vectors wide, and returns the column after them. The last two
 * tiles of a strip share what is left over, since one very short tile would stall on its few
 * chains. */
INLINE size_t multiply_strips(const Product *p, size_t rows, size_t left, size_t strips,
                              size_t width) {
    size_t height = smaller(TALLEST, MOST_RESULTS / width), right = left + strips * width * LANES;
    if (strips == 0) return left;
    if (rows <= height) {
        TILES[width][rows](p, 0, rows, left, right);
        return right;
    }
    size_t over = rows % height, whole = over ? rows - over - height : rows;
    if (whole) TILES[width][height](p, 0, whole, left, right);
    if (over) {
        size_t lower = (over + height) / 2, upper = over + height - lower;
        TILES[width][upper](p, whole, upper == lower ? rows : whole + upper, left, right);
        if (upper != lower) TILES[width][lower](p, whole + upper, rows, left, right);
    }
    return right;
}

static void multiply_in_parts(const Product *p, size_t rows, size_t vectors) {
    size_t column = 0;
    if (rows == 1) {
        column = multiply_strips(p, 1, column, vectors / ROW_WIDEST, ROW_WIDEST);
        column = multiply_strips(p, 1, column, vectors % ROW_WIDEST / 4, 4);
        if (vectors % 4) TILES[vectors % 4][1](p, 0, 1, column, column + 1);
    } else if (vectors == 1) {
        multiply_strips(p, rows, column, 1, 1);
    } else {
        /* Strips of two and three vectors make up any width, so none is a slow strip of one. */
        size_t threes = vectors % 2;
        if (WIDEST == 3) threes += (vectors / 3 - threes) / 2 * 2;
        size_t rest = vectors - 3 * threes;
        size_t fours = WIDEST == 4 ? rest / 4 : 0;
        column = multiply_strips(p, rows, column, fours, 4);
        column = multiply_strips(p, rows, column, (rest - 4 * fours) / 2, 2);
        multiply_strips(p, rows, column, threes, 3);
    }
}

/* Fills `rows` x `columns` of C, the columns rounded up to whole vectors. */
INLINE void multiply(const Product *p, size_t rows, size_t columns) {
    if (columns <= LANES && rows <= TALLEST) TILES[1][rows](p, 0, rows, 0, LANES);
    else multiply_in_parts(p, rows, divide_up(columns, LANES));
}

#endif
