/* SOAP (Vyas and others, 2024): Adam, in the eigenvectors of each layer's gradient covariances.
 *
 * A layer's gradient G is a matrix. Its left side has the covariance G G', and its right side G' G.
 * Only a side's leading eigenvectors matter, so its rotation Q is a few Householder reflections
 * that take them to the first axes. Power iteration finds them without forming a covariance. */
#ifndef TNN_SOAP_H
#define TNN_SOAP_H

#include "kernels/gather.h"
#include "kernels/matmul/dots.h"
#include "kernels/matmul/tiles.h"
#include "kernels/optimizer.h"

/* Steps between two samples of the covariances, and between two power iterations. */
enum { SAMPLE_EVERY = 4, REFRESH_EVERY = 32 };

/* Q = I + a'y. Each array is (rank, stride), and all zeros at first. */
typedef struct {
    size_t size, stride, rank;
    float *y, *a;  /* the reflections' normals, and their products with the earlier reflections */
    float *powers; /* the covariance times each eigenvector, in rotated coordinates */
} Side;

INLINE Side take_side(float **state, size_t size) {
    size_t stride = round_up(size, TNN_MAX_LANES), floats = SOAP_RANK * stride;
    float *y = *state;
    *state += 3 * floats;
    size_t rank = smaller((size + 2) / 4, SOAP_RANK);
    return (Side){size, stride, rank, y, y + floats, y + 2 * floats};
}

/* C (+)= A B, where A[m][k] is a[m * a_row + k * a_step]. Rows of B and C lie along `side`. */
INLINE void product(const float *a, size_t a_row, size_t a_step, const float *b, float *c,
                    const Side *side, size_t rows, size_t depth, bool add) {
    multiply(&(Product){.a = a, .a_row = a_row, .a_step = a_step, .b = b, .b_row = side->stride,
                        .c = c, .c_row = side->stride, .depth = depth, .start = add ? c : NULL,
                        .prefetch = &(Prefetch){0}},
             rows, side->size);
}

/* Takes each row of `matrix` into the side's rotated coordinates, or `back`. */
static void rotate_rows(const Side *side, bool back, float *matrix, size_t rows, float *spare) {
    if (!side->rank) return;
    dot_products(&(Dots){.a = matrix, .b = back ? side->y : side->a, .c = spare, .c_row = SOAP_RANK,
                         .c_step = 1, .stride = side->stride, .length = side->size,
                         .prefetch = &(Prefetch){0}},
                 rows, side->rank);
    product(spare, SOAP_RANK, 1, back ? side->a : side->y, matrix, side, rows, side->rank, true);
}

/* The same for a layer's matrix, on both sides. */
static void rotate(const Side *left, const Side *right, bool back, float *matrix, float *spare) {
    rotate_rows(right, back, matrix, left->size, spare);
    if (!left->rank) return;
    const float *first = back ? left->y : left->a, *second = back ? left->a : left->y;
    product(first, left->stride, 1, matrix, spare, right, left->rank, left->size, false);
    product(second, 1, left->stride, spare, matrix, right, left->size, left->rank, true);
}

/* The first rows and columns of a rotated gradient are its products with the eigenvectors. */
INLINE void sample(const Side *left, const Side *right, const float *rotated) {
    product(rotated, 1, right->stride, rotated, right->powers, right, right->rank, left->size,
            true);
    dot_products(&(Dots){.a = rotated, .b = rotated, .c = left->powers, .c_row = left->stride,
                         .c_step = 1, .stride = right->stride, .length = right->size, .add = true,
                         .prefetch = &(Prefetch){0}},
                 left->rank, left->size);
}

/* Makes Q that of the powers' QR decomposition, which completes one power iteration. */
static void refresh(const Side *side, float *spare) {
    /* Without this floor, rounding would choose the eigenvectors of a singular covariance, and one
     * could never leave an axis whose gradient is always zero. */
    float floor = 1e-30f + 1e-2f * side->powers[0] / (float)side->size;
    rotate_rows(side, true, side->powers, side->rank, spare);
    Side earlier = *side;
    for (size_t j = 0; j < side->rank; j++) {
        float *z = side->powers + j * side->stride, *y = side->y + j * side->stride;
        float *a = side->a + j * side->stride;
        earlier.rank = j;
        rotate_rows(&earlier, false, z, 1, spare);
        double squares = 0; /* these are fourth powers of slopes, which a float cannot hold */
        for (size_t i = j; i < side->size; i++) {
            z[i] += floor;
            squares += (double)z[i] * z[i];
        }
        double norm = sqrt(squares), scale = 1 / sqrt(norm * (norm + fabsf(z[j])));
        z[j] += (float)copysign(norm, z[j]);
        for (size_t i = j; i < side->size; i++) y[i] = (float)(z[i] * scale);
        for (size_t i = 0; i < side->size; i++) a[i] = -y[i], z[i] = 0;
        rotate_rows(&earlier, true, a, 1, spare);
    }
}

/* Turns the gradient into the direction of a step, in place. False if a moment overflows. */
static bool soap_direction(const tnn_network *network, const tnn_state *state, Update update,
                           float *gradient, float *scratch) {
    uint64_t step = state->steps;
    bool refreshes = step % REFRESH_EVERY == 0 || !(step & (step - 1)); /* or 1, 2, 4, ... */
    float *next = state->soap;
    for (size_t k = 0; k < network->layers; k++) {
        SoapShape shape = soap_shape(network->sizes + k);
        Side left = take_side(&next, shape.rows), right = take_side(&next, shape.columns);
        size_t floats = left.size * right.stride;
        float *matrix = scratch, *spare = scratch + floats;
        update.mean = next, update.mean_square = next + floats, next += 2 * floats;
        for (size_t row = 0; row < left.size; row++) /* pads each row with zeros */
            for (size_t at = 0; at < right.stride; at += LANES) {
                vec slopes = vec_load(gradient + row * right.size + at);
                mask real = vec_lane_numbers() < (float)((int)right.size - (int)at);
                vec_store(matrix + row * right.stride + at, vec_where(real, slopes));
            }
        rotate(&left, &right, false, matrix, spare);
        if (refreshes || step % SAMPLE_EVERY == 0) sample(&left, &right, matrix);
        if (!adam_directions(&update, matrix, floats)) return false;
        rotate(&left, &right, true, matrix, spare);
        vec next_layer = vec_load(gradient + left.size * right.size); /* packing overruns */
        pack_rows(matrix, right.stride, left.size, right.size, gradient);
        vec_store(gradient += left.size * right.size, next_layer);
        if (!refreshes) continue;
        rotate(&left, &right, true, update.mean, spare);
        refresh(&left, spare);
        refresh(&right, spare);
        rotate(&left, &right, false, update.mean, spare);
    }
    return true;
}

#endif
